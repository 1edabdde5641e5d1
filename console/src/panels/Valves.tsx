import type { ValveStatus } from "../api/types";
import { command } from "../live/commands";
import { useControlRefusal } from "../people/rights";
import { CommandButton } from "../ui/CommandButton";
import { NoLiveData, Panel } from "../ui/Panel";
import type { StandProps } from "./props";

function Position({ position }: { position: ValveStatus["sensed"] }) {
  return <span className={`position ${position ?? "caution"}`}>{position ?? "unknown"}</span>;
}

function Manual({ valve, open }: { valve: string; open: boolean }) {
  const verb = open ? "Open" : "Close";
  return (
    <CommandButton
      what={`${verb} ${valve}`}
      aria-label={`${verb} ${valve}`}
      refusal={useControlRefusal()}
      act={(what) => command(what, "/api/valve", { valve, open })}
    >
      {verb}
    </CommandButton>
  );
}

/** One word in a place of its own, so that it moves no valve's button from under the pointer. */
function Note({ valve: { mismatch, waiting, manual, trial_ua, duty } }: { valve: ValveStatus }) {
  if (trial_ua) return <b className="note caution">Trial {trial_ua / 1000} mA</b>;
  if (mismatch) return <b className="note filled danger">Mismatch</b>;
  if (duty != null) return <b className="note">Duty {Math.round(duty * 100)} %</b>;
  if (waiting) return <span className="note">{waiting === "open" ? "Will open" : "Will close"}</span>;
  return <span className="note caution">{manual && "Manual"}</span>;
}

function Valve({ valve, isSensed, debug }: { valve: ValveStatus; isSensed: boolean; debug: boolean }) {
  const { name, commanded, sensed, mismatch } = valve;
  return (
    <tr className={mismatch ? "danger" : ""}>
      <th scope="row">{name}</th>
      <td>{valve.duty == null ? <Position position={commanded} /> : <b className="position">pulsed</b>}</td>
      <td>{isSensed ? <Position position={sensed} /> : <span className="position dim">none</span>}</td>
      <td>
        <div className="extras">
          <Note valve={valve} />
          {debug && (
            <span className="manual">
              <Manual valve={name} open />
              <Manual valve={name} open={false} />
            </span>
          )}
        </div>
      </td>
    </tr>
  );
}

export function Valves({ stand, status }: StandProps) {
  const sensed = new Set(stand.channels.map(({ valve }) => valve));
  return (
    <Panel title="Valves" tools={<span className="dim">solenoids are sensed by current</span>}>
      {status ? (
        <table>
          <thead>
            <tr>
              <th>Valve</th>
              <th>Command</th>
              <th>Sensed</th>
              <th>Note</th>
            </tr>
          </thead>
          <tbody>
            {status.valves.map((valve) => (
              <Valve key={valve.name} valve={valve} isSensed={sensed.has(valve.name)} debug={status.debug} />
            ))}
          </tbody>
        </table>
      ) : (
        <NoLiveData />
      )}
    </Panel>
  );
}
