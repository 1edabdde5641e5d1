import type { TracePatch } from "../api/types";

export const HISTORY_MS = 300_000;

/** A channel's points in order of time. A null is a gap. */
export interface Trace {
  timesMs: number[];
  values: (number | null)[];
}

export function emptyTrace(): Trace {
  return { timesMs: [], values: [] };
}

export function firstAtOrAfter(times: number[], time: number): number {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((times[middle] as number) < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function applyPatch(trace: Trace, patch: TracePatch, nowMs: number): void {
  trace.timesMs.length = trace.values.length = firstAtOrAfter(trace.timesMs, patch.from_ms);
  patch.offsets_ms.forEach((offset, i) => {
    trace.timesMs.push(patch.from_ms + offset);
    trace.values.push(patch.values[i] ?? null);
  });
  const expired = firstAtOrAfter(trace.timesMs, nowMs - HISTORY_MS);
  trace.timesMs.splice(0, expired);
  trace.values.splice(0, expired);
}

/** What a chart draws of a span: each bucket's lowest and highest point and first gap, at their times. */
export function envelope(trace: Trace, fromMs: number, toMs: number, bucketMs: number): Trace {
  const { timesMs, values } = trace;
  const thinned = emptyTrace();
  let i = firstAtOrAfter(timesMs, fromMs);
  const end = firstAtOrAfter(timesMs, toMs);
  while (i < end) {
    const endMs = (Math.floor((timesMs[i] as number) / bucketMs) + 1) * bucketMs;
    const first = i;
    let [low, high, gap] = [-1, -1, -1];
    do {
      const value = values[i];
      if (value == null) {
        if (gap < 0) gap = i;
      } else {
        if (low < 0 || value < (values[low] as number)) low = i;
        if (high < 0 || value >= (values[high] as number)) high = i;
      }
    } while (++i < end && (timesMs[i] as number) < endMs);
    for (let kept = first; kept < i; kept++) {
      if (kept !== low && kept !== high && kept !== gap) continue;
      thinned.timesMs.push(timesMs[kept] as number);
      thinned.values.push(values[kept] ?? null);
    }
  }
  return thinned;
}

/** The point nearest to a time on an unbroken line, or the last one if it is recent enough. */
export function valueAt({ timesMs, values }: Trace, timeMs: number, freshMs: number): number | null {
  const next = firstAtOrAfter(timesMs, timeMs);
  const [beforeMs, afterMs] = [timesMs[next - 1], timesMs[next]];
  if (afterMs === timeMs) return values[next] ?? null;
  if (beforeMs === undefined) return null;
  const [before = null, after = null] = [values[next - 1], values[next]];
  if (afterMs === undefined) return timeMs - beforeMs <= freshMs ? before : null;
  if (before === null || after === null) return null;
  return timeMs - beforeMs < afterMs - timeMs ? before : after;
}

export interface Extent {
  low: number;
  high: number;
  highest: number; // the index of the trace that reaches `high`
}

export function extentOf(traces: Trace[]): Extent | null {
  const extent = { low: Infinity, high: -Infinity, highest: -1 };
  traces.forEach((trace, index) => {
    for (const value of trace.values) {
      if (value === null) continue;
      extent.low = Math.min(extent.low, value);
      if (value > extent.high) [extent.high, extent.highest] = [value, index];
    }
  });
  return extent.highest < 0 ? null : extent;
}

// The least that an axis covers, so that noise at rest does not fill the chart and look like an event.
const LEAST_RANGE: Record<string, number> = {
  psi: 20,
  kg: 2,
  duty: 0.2,
  "°C": 5,
  "°": 10,
  "%": 100,
  A: 0.5,
  Pa: 200,
  "%RH": 10,
};

export function axisRange(extent: Extent | null, unit: string): [number, number] {
  const { low, high } = extent ?? { low: 0, high: 0 };
  const half = Math.max(high - low, LEAST_RANGE[unit] ?? 1) * 0.55;
  return [(low + high) / 2 - half, (low + high) / 2 + half];
}

/** Moves rising positions apart until they are a step from each other, between 0 and `end` if they fit. */
export function spread(positions: number[], step: number, end: number): number[] {
  let floor = 0;
  return positions.map((position, i) => {
    const placed = Math.max(floor, Math.min(position, end - (positions.length - 1 - i) * step));
    floor = placed + step;
    return placed;
  });
}
