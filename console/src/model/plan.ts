/** What entering a state would do, in words. */

import type { StateInfo, ValveStatus } from "../api/types";
import { formatDuration } from "./format";

export interface Step {
  delayMs: number;
  open: boolean;
  valves: string[];
}

/** Its moves in order, without those to where a valve is already commanded. */
export function stepsOf(moves: StateInfo["moves"], valves: ValveStatus[]): Step[] {
  const steps: Step[] = [];
  for (const move of moves.toSorted((a, b) => a.delay_ms - b.delay_ms || Number(b.open) - Number(a.open))) {
    const valve = valves.find(({ name }) => name === move.valve);
    const isDriven = valve?.duty != null || valve?.trial_ua != null; // so it may be anywhere
    if (!isDriven && valve?.commanded === (move.open ? "open" : "closed")) continue;
    const last = steps.at(-1);
    if (last?.delayMs === move.delay_ms && last.open === move.open) last.valves.push(move.valve);
    else steps.push({ delayMs: move.delay_ms, open: move.open, valves: [move.valve] });
  }
  return steps;
}

/** How the state goes on by itself. */
export function sequelOf({ hold, script }: Pick<StateInfo, "hold" | "script">): string | null {
  if (script) {
    const moves = script.valves.length ? `, which may move ${script.valves.join(", ")}` : "";
    const limit = formatDuration(script.timeout_ms);
    return `Runs ${script.file}${moves}. Within ${limit} it goes to ${script.targets.join(" or ")}.`;
  }
  if (!hold) return null;
  const verb = { plain: "Holds", burn: "Burns", flow: "Flows" }[hold.kind];
  return `${verb} for ${formatDuration(hold.duration_ms)}, then goes to ${hold.then}.`;
}
