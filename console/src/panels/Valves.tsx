import type { ValveStatus } from "../api/types";
import { command } from "../live/commands";
import { NoLiveData, Panel } from "../ui/Panel";
import type { StandProps } from "./props";

function Position({ position }: { position: ValveStatus["sensed"] }) {
  return <span className={`position ${position ?? "caution"}`}>{position ?? "unknown"}</span>;
}

function Manual({ valve, open }: { valve: string; open: boolean }) {
  const verb = open ? "Open" : "Close";
  return (
    <button
      type="button"
      aria-label={`${verb} ${valve}`}
      onClick={() => command(`${verb} ${valve}`, "/api/valve", { valve, open })}
    >
      {verb}
    </button>
  );
}

function Valve({ valve, isSensed, debug }: { valve: ValveStatus; isSensed: boolean; debug: boolean }) {
  const { name, commanded, waiting, manual, sensed, mismatch } = valve;
  return (
    <tr className={mismatch ? "danger" : ""}>
      <th scope="row">{name}</th>
      <td>
        <Position position={commanded} />
      </td>
      <td>{isSensed ? <Position position={sensed} /> : <span className="position dim">no sensor</span>}</td>
      <td>
        {mismatch && <b className="tag filled danger">Mismatch</b>}
        {waiting && <span className="tag">{waiting === "open" ? "Will open" : "Will close"}</span>}
        {manual && <span className="tag caution">Manual</span>}
        {debug && (
          <span className="manual">
            <Manual valve={name} open />
            <Manual valve={name} open={false} />
          </span>
        )}
      </td>
    </tr>
  );
}

export function Valves({ stand, status }: StandProps) {
  const sensed = new Set(stand.channels.map(({ valve }) => valve));
  return (
    <Panel title="Valves">
      {status ? (
        <table>
          <thead>
            <tr>
              <th>Valve</th>
              <th>Command</th>
              <th>Sensed</th>
              <th>{status.debug ? "By hand" : "Note"}</th>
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
