import { fixed } from "../../model/format";
import { pageUrl } from "../parts";
import { formatDate } from "../text";
import type { FiringRow } from "../types";
import { around, toMicrosecond } from "../view";

export const RESULTS: Record<FiringRow["firing"]["result"], string> = {
  completed: "Completed",
  aborted: "Aborted",
  stopped: "Stopped",
  "no-burn": "No burn",
  unfinished: "Unfinished",
};

/** As the report writes it: so many significant digits, no exponent, and at most three decimals. */
export function figure(value: number, digits = 4): string {
  const power = Number(value.toExponential(digits - 1).split("e")[1]);
  return fixed(value, Math.min(Math.max(digits - 1 - power, 0), 3));
}

export function within(plusMinus: number | null): string {
  return plusMinus ? ` ±${figure(plusMinus, 2)}` : "";
}

export function signed(value: number | null | undefined): string {
  return value == null ? "" : value.toFixed(3).replace(/^-(?=[0.]+$)|^(?=\d)/, "+");
}

export function when(time: string): string {
  return formatDate(Date.parse(time));
}

export function standName(stand: string, simulated: boolean): string {
  return simulated ? `${stand} (simulated)` : stand;
}

export function firingUrl(run: string, number: number, t0S: number, endS: number): string {
  return `${pageUrl(run)}?t0=${number}&span=${around({ t0_s: t0S, end_s: endS }).map(toMicrosecond).join("_")}`;
}
