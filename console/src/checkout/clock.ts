import type { Stand } from "../api/types";
import { formatClock } from "../model/format";

/** To the second. */
export function timeOfDay(timeNs: number, stand: Stand): string {
  return formatClock(timeNs, stand.utc_offset_ms).slice(0, 8);
}
