import type { BarInfo, ChannelInfo, Reading, Stand, Status } from "../api/types";

export type Shown = Pick<Reading, "value" | "problem" | "calibrated"> &
  Partial<Pick<Reading, "tare" | "extrapolated">>;

export const NO_DATA: Shown = { value: null, problem: "no live data", calibrated: true };

export function readingOf(status: Status | null, name: string): Shown {
  if (!status) return NO_DATA;
  return status.readings.find((each) => each.name === name) ?? { ...NO_DATA, problem: "no such channel" };
}

/** What must be said beside a reading's value. */
export function marksOf({ calibrated, extrapolated, tare }: Shown) {
  return [
    { applies: !calibrated, word: "uncal", meaning: "uncalibrated" },
    { applies: extrapolated, word: "extrap", meaning: "extrapolated beyond the points of its fit" },
    { applies: tare != null, word: "net", meaning: "net of its tare" },
  ].filter(({ applies }) => applies);
}

/** A profile without bars gets one for each pressure. */
export function barsOf(stand: Stand): BarInfo[] {
  if (stand.bars.length) return stand.bars;
  const pressures = stand.channels.filter(({ unit }) => unit === "psi");
  return pressures.map(({ name }) => ({ label: name, sensors: [name], color: null }));
}

/** The mean of a bar's sensors. It has no value unless every one of them has. */
export function meanOf(readings: (Shown | undefined)[]): Shown {
  let sum = 0;
  for (const reading of readings) {
    if (!reading || reading.value === null) return reading ?? NO_DATA;
    if (!Number.isFinite(reading.value)) return { ...reading, value: null };
    sum += reading.value;
  }
  if (!readings.length) return { ...NO_DATA, problem: "no sensor" };
  const tares = readings.flatMap((r) => r?.tare ?? []);
  return {
    value: sum / readings.length,
    problem: null,
    calibrated: readings.every((r) => r?.calibrated),
    ...(tares.length > 0 && { tare: tares.reduce((a, b) => a + b) / readings.length }),
    ...(readings.some((r) => r?.extrapolated) && { extrapolated: true }),
  };
}

export interface Scale {
  nop: number | null;
  meop: number | null;
  top: number;
}

/** The lowest limits of a bar's sensors, and the end of its track: past MEOP, or else a round figure. */
export function scaleOf(channels: Pick<ChannelInfo, "nop" | "meop">[], value: number | null): Scale {
  const lowest = (limits: (number | null)[]) =>
    limits.reduce((a, b) => (a === null || (b !== null && b < a) ? b : a), null);
  const [nop, meop] = [lowest(channels.map((c) => c.nop)), lowest(channels.map((c) => c.meop))];
  const reach = Math.max(value ?? 0, (nop ?? 0) * 1.2);
  const top = meop ? Math.max(meop, nop ?? 0) * 1.15 : ([1000, 5000].find((end) => reach <= end) ?? 10_000);
  return { nop, meop, top };
}
