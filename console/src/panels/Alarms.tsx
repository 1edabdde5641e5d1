import { command } from "../live/commands";
import { formatClock } from "../model/format";
import { useOperatorRefusal } from "../people/rights";
import { CommandButton } from "../ui/CommandButton";
import { NoLiveData, Panel } from "../ui/Panel";
import type { StandProps } from "./props";

export function Acknowledge({ alarm, label }: { alarm: { key: string }; label: string }) {
  return (
    <CommandButton
      what="Acknowledge"
      aria-label={label}
      refusal={useOperatorRefusal()}
      act={(what) => command(what, "/api/acknowledge", { alarm: alarm.key })}
    >
      Ack
    </CommandButton>
  );
}

export function Alarms({ stand, status }: StandProps) {
  const refusal = useOperatorRefusal();
  const alarms = (status?.alarms ?? []).toSorted(
    (a, b) => Number(a.acknowledged) - Number(b.acknowledged) || a.raised_ns - b.raised_ns,
  );
  const all = alarms.some(({ acknowledged }) => !acknowledged) && (
    <CommandButton
      what="Acknowledge all"
      refusal={refusal}
      act={(what) => command(what, "/api/acknowledge", {})}
    />
  );
  return (
    <Panel title="Alarms" tools={all}>
      {!status && <NoLiveData />}
      {status && !alarms.length && <p className="empty dim">None</p>}
      <ul className="list">
        {alarms.map(({ key, text, raised_ns, active, acknowledged }) => (
          <li key={key}>
            <div className="row">
              <span className={acknowledged ? "tag danger" : "tag filled danger"}>
                {active ? "Active" : "Ended"}
              </span>
              <time className="dim">{formatClock(raised_ns, stand.utc_offset_ms)}</time>
              {acknowledged ? (
                <span className="dim">acknowledged</span>
              ) : (
                <Acknowledge alarm={{ key }} label={`Acknowledge: ${text}`} />
              )}
            </div>
            <p className={acknowledged ? "" : "danger"}>{text}</p>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
