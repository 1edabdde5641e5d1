import { useState } from "react";
import type { HoldInfo, StateInfo } from "../api/types";
import { command } from "../live/commands";
import { flowRequest, type PlanRow } from "../model/flow";
import { Confirm } from "../ui/Confirm";

interface Props {
  state: StateInfo;
  hold: HoldInfo;
  onClose: () => void;
}

export function FlowForm({ state, hold, onClose }: Props) {
  const [duration, setDuration] = useState(`${hold.duration_ms / 1000}`);
  const [rows, setRows] = useState<PlanRow[]>(() =>
    state.moves
      .filter(({ open }) => open)
      .map(({ valve, delay_ms }) => ({
        valve,
        tableDelayMs: delay_ms,
        delay: `${delay_ms / 1000}`,
        shut: false,
      })),
  );
  const change = (valve: string, changed: Partial<PlanRow>) =>
    setRows(rows.map((row) => (row.valve === valve ? { ...row, ...changed } : row)));
  const flow = flowRequest(hold, duration, rows);

  return (
    <Confirm
      title={`Set up ${state.name}`}
      action="Start flow"
      disabled={"problem" in flow}
      onConfirm={() =>
        "problem" in flow || command(`Enter ${state.name}`, "/api/transition", { state: state.name, ...flow })
      }
      onClose={onClose}
    >
      <label>
        Duration <input inputMode="decimal" value={duration} onChange={(e) => setDuration(e.target.value)} />{" "}
        s
      </label>
      <p className="dim">
        At most {hold.max_ms / 1000} s{hold.gate && ` with ${hold.gate} open`}, then {hold.then}.
      </p>
      <table>
        <thead>
          <tr>
            <th>Valve</th>
            <th>Opens after</th>
            <th>Keep shut</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ valve, delay, shut }) => (
            <tr key={valve}>
              <th scope="row">{valve}</th>
              <td>
                <input
                  aria-label={`Delay of ${valve}`}
                  inputMode="decimal"
                  value={shut ? "" : delay}
                  disabled={shut}
                  onChange={(e) => change(valve, { delay: e.target.value })}
                />{" "}
                s
              </td>
              <td>
                <input
                  type="checkbox"
                  aria-label={`Keep ${valve} shut`}
                  checked={shut}
                  onChange={(e) => change(valve, { shut: e.target.checked })}
                />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {"problem" in flow && <p className="danger">{flow.problem}</p>}
    </Confirm>
  );
}
