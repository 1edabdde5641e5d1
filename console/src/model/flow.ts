import type { HoldInfo, PlannedValve } from "../api/types";
import { parseSeconds } from "./format";

export interface PlanRow {
  valve: string;
  tableDelayMs: number;
  delay: string; // in seconds, as typed
  shut: boolean;
}

export type FlowRequest = { hold_ms: number; plan: PlannedValve[] | null } | { problem: string };

/** A flow test from its form. The plan names only the valves that differ from the tables. */
export function flowRequest(hold: Pick<HoldInfo, "max_ms">, duration: string, rows: PlanRow[]): FlowRequest {
  const holdMs = parseSeconds(duration);
  if (!holdMs || holdMs > hold.max_ms) {
    return { problem: `The duration must be above 0 and at most ${hold.max_ms / 1000} s.` };
  }
  const plan: PlannedValve[] = [];
  for (const { valve, tableDelayMs, delay, shut } of rows) {
    const delayMs = shut ? null : parseSeconds(delay);
    if (!shut && delayMs === null) return { problem: `The delay of ${valve} must be a number of seconds.` };
    if (delayMs !== tableDelayMs) plan.push({ valve, delay_ms: delayMs });
  }
  return { hold_ms: holdMs, plan: plan.length ? plan : null };
}
