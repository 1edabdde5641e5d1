/** When a valve's shaft moved. */

import { firstAtOrAfter, type Trace } from "../model/trace";

/** How far a reading must go from where it rested, by unit. */
export const TRAVELS: Record<string, number> = { "°": 45, "%": 50 };

export interface Crossing {
  timeMs: number; // on the straight line between two samples
  betweenMs: number; // those two samples, and so how far off the time can be
}

/** When a trace first got its unit's travel away from its first value after a time. */
export function crossingOf({ timesMs, values }: Trace, fromMs: number, unit: string): Crossing | null {
  const travel = TRAVELS[unit] as number;
  let rest: number | undefined;
  let before = { timeMs: fromMs, away: 0 };
  for (let i = firstAtOrAfter(timesMs, fromMs); i < timesMs.length; i++) {
    const [timeMs, value] = [timesMs[i] as number, values[i]];
    if (value == null) continue;
    rest ??= value;
    const apart = Math.abs(value - rest);
    const away = unit === "°" ? Math.min(apart, 360 - apart) : apart; // an encoder wraps round
    if (away >= travel) {
      const betweenMs = timeMs - before.timeMs;
      return {
        timeMs: before.timeMs + (betweenMs * (travel - before.away)) / (away - before.away),
        betweenMs,
      };
    }
    before = { timeMs, away };
  }
  return null;
}
