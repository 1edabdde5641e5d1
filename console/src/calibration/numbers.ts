import { fixed } from "../model/format";
import type { Sensor } from "./types";

export type Range = [number, number];

const WHEN = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });

/** A number as typed, with a decimal point or comma. Null for anything else, and for "1,000". */
export function parseNumber(text: string): number | null {
  const typed = text.trim().replace("−", "-");
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(typed)) return null;
  const plain = typed.replace(",", ".");
  return /^[+-]?(\d{1,12}(\.\d*)?|\.\d+)$/.test(plain) ? Number(plain) : null;
}

/** To about a ten-thousandth of full scale, as the server's answers are. */
export function fine(value: number, { span }: Pick<Sensor, "span">): string {
  const digits = Math.trunc(Math.max(...span.map(Math.abs))).toString().length;
  return fixed(value, Math.max(0, 5 - digits));
}

export function when(timeS: number): string {
  return timeS ? WHEN.format(timeS * 1000) : "";
}

/** The table's value, going straight on beyond its ends. */
export function valueAt(table: [number, number][], x: number): number {
  const sorted = table.toSorted(([a], [b]) => a - b);
  const after = sorted.findIndex(([knot]) => knot > x);
  const end = after < 0 ? sorted.length - 1 : Math.max(1, after);
  const [[x1, y1], [x2, y2]] = sorted.slice(end - 1, end + 1) as [Range, Range];
  return y1 + ((x - x1) * (y2 - y1)) / (x2 - x1);
}

export function around(values: number[], share: number): Range {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = (high - low) * share || 1;
  return [low - margin, high + margin];
}

/** Round numbers within a range, `most` of them at most. */
export function ticks([low, high]: Range, most: number): number[] {
  const least = (high - low) / Math.max(1, most);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, i) => Number(((first + i) * step).toPrecision(10)) + 0);
}
