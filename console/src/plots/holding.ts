import type { Stand } from "../api/types";
import { marks, now, serverNowMs, traces } from "../live/connection";
import { formatClock, NS_PER_MS } from "../model/format";
import type { Held } from "../panels/Chart";

export const clockAt = (timeMs: number, stand: Stand) => formatClock(timeMs * NS_PER_MS, stand.utc_offset_ms);

export interface Pause extends Held {
  pausedMs: number;
}

/** All that the page has now, which neither new data nor the passing of five minutes will change. */
export function pause(stand: Stand): Pause {
  const endMs = serverNowMs();
  const zeroMs = endMs - ((endMs + stand.utc_offset_ms) % 60_000); // so that the ticks fall on round times
  return {
    caption: "Paused",
    traces: structuredClone(traces),
    marks: marks.value,
    readings: now.value.last?.readings ?? [],
    pausedMs: endMs,
    endMs,
    ruler: {
      zeroMs,
      label: (seconds) => clockAt(zeroMs + seconds * 1000 + 0.5, stand).replace(/\.000$/, ""),
    },
    cursorMs: null,
  };
}
