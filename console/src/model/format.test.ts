import { expect, test } from "vitest";
import { formatDuration, formatValue, parseSeconds } from "./format";

test.each([
  [512.34, "psi", "512.3"],
  [4012.6, "psi", "4013"],
  [-0.04, "psi", "0.0"],
  [-3.26, "psi", "-3.3"],
  [6.984, "kg", "6.98"],
  [667.91, "kg", "667.9"],
])("%d %s reads %s", (value, unit, text) => expect(formatValue(value, unit)).toBe(text));

test.each([
  [-20, "0.0 s"],
  [4240, "4.2 s"],
  [59_980, "1 min 00 s"],
  [125_000, "2 min 05 s"],
  [7_380_000, "2 h 03 min"],
])("%d ms reads %s", (ms, text) => expect(formatDuration(ms)).toBe(text));

test.each([
  ["2", 2000],
  [" 1,5 ", 1500],
  [".35", 350],
  ["1.005", 1005],
  ["", null],
  ["-1", null],
  ["1e3", null],
  ["2 s", null],
  ["0.0001", null],
])("%j is typed for %j ms", (text, ms) => expect(parseSeconds(text)).toBe(ms));
