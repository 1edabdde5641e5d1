import type { ChannelInfo } from "../api/types";
import type { Trace } from "./trace";

// A sensor whose full scale is this many times its unit's usual one would flatten the other traces.
const HIGH_RANGE = 4;

export interface ChartPlan {
  unit: string;
  isHighRange: boolean;
  names: string[];
}

/** The charts of one unit: one, and a second if some of its sensors read far higher than most. */
export function chartsOf(
  channels: Pick<ChannelInfo, "name" | "unit" | "full_scale">[],
  unit: string,
): ChartPlan[] {
  const own = channels.filter((channel) => channel.unit === unit);
  const scales = own.flatMap(({ full_scale }) => (full_scale && full_scale > 0 ? [full_scale] : []));
  const usual = scales.toSorted((a, b) => a - b)[(scales.length - 1) >> 1] ?? Infinity;
  return [false, true]
    .map((isHighRange) => ({
      unit,
      isHighRange,
      names: own
        .filter(({ full_scale }) => (full_scale ?? 0) >= HIGH_RANGE * usual === isHighRange)
        .map(({ name }) => name),
    }))
    .filter(({ names }) => names.length);
}

export function netOf(trace: Trace, tare: number | null | undefined): Trace {
  if (!tare) return trace;
  return {
    timesMs: trace.timesMs,
    values: trace.values.map((value) => (value === null ? null : value - tare)),
  };
}
