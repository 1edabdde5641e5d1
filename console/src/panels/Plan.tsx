import type { StateInfo, Status } from "../api/types";
import { sequelOf, stepsOf } from "../model/plan";

/** What a state will move, against the positions that are commanded now. */
export function Plan({ state, status }: { state: StateInfo; status: Status }) {
  const steps = stepsOf(state.moves, status.valves);
  return (
    <div>
      <ol className="plan" aria-label={`Moves of ${state.name}`}>
        {steps.map(({ delayMs, open, valves }) => (
          <li key={`${delayMs} ${open}`}>
            <span className="dim">{delayMs ? `+${delayMs / 1000} s` : "at once"}</span>{" "}
            <b className={open ? "position open" : "position"}>{open ? "open" : "close"}</b>{" "}
            <span>
              {valves.map((valve) => (
                <span key={valve} className="moved">
                  {valve}
                </span>
              ))}
            </span>
          </li>
        ))}
      </ol>
      {!steps.length && <p className="dim">Entering it moves no valve.</p>}
      {state.pulsed.length > 0 && <p>The thrust controller pulses {state.pulsed.join(" and ")}.</p>}
      <p>{sequelOf(state)}</p>
    </div>
  );
}
