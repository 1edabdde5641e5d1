import { expect, test } from "vitest";
import { parseNumber, ticks, valueAt } from "./numbers";

test("a reference is read as typed, or not at all", () => {
  expect([" 500 ", "2,5", "-0.25", "0,125"].map(parseNumber)).toEqual([500, 2.5, -0.25, 0.125]);
  expect(["", "1,000", "5 psi", "NaN", "1e999"].map(parseNumber)).toEqual([null, null, null, null, null]);
});

test("a curve goes straight on beyond its ends", () => {
  const table: [number, number][] = [
    [0, 0],
    [1, 10],
    [2, 30],
  ];
  expect([-1, 1.5, 3].map((x) => valueAt(table, x))).toEqual([-10, 20, 50]);
});

test("ticks are round", () => {
  expect(ticks([-0.25, 0.31], 6)).toEqual([-0.2, -0.1, 0, 0.1, 0.2, 0.3]);
});
