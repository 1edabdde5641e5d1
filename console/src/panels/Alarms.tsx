import { command } from "../live/commands";
import { formatClock } from "../model/format";
import { once } from "../ui/clicks";
import { NoLiveData, Panel } from "../ui/Panel";
import type { StandProps } from "./props";

export function Alarms({ stand, status }: StandProps) {
  const alarms = (status?.alarms ?? []).toSorted(
    (a, b) => Number(a.acknowledged) - Number(b.acknowledged) || a.raised_ns - b.raised_ns,
  );
  const all = alarms.some(({ acknowledged }) => !acknowledged) && (
    <button type="button" onClick={() => command("Acknowledge all", "/api/acknowledge", {})}>
      Acknowledge all
    </button>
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
                <button
                  type="button"
                  aria-label={`Acknowledge: ${text}`}
                  onClick={once(() => command("Acknowledge", "/api/acknowledge", { alarm: key }))}
                >
                  Ack
                </button>
              )}
            </div>
            <p className={acknowledged ? "" : "danger"}>{text}</p>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
