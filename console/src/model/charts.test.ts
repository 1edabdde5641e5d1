import { expect, test } from "vitest";
import { chartsOf, netOf } from "./charts";

const namesOf = (scales: Record<string, number | null>) => {
  const channels = Object.entries(scales).map(([name, full_scale]) => ({ name, full_scale, unit: "psi" }));
  return chartsOf(channels, "psi").map(({ names }) => names);
};

test("a bottle gets a chart of its own, and a derived channel stays with the rest", () => {
  expect(namesOf({ Bottle: 5000, Tank: 1000, Drop: null })).toEqual([["Tank", "Drop"], ["Bottle"]]);
});

test("like sensors share a chart", () => {
  expect(namesOf({ Tank: 1000, Line: 3000 })).toEqual([["Tank", "Line"]]);
  expect(namesOf({ Drop: null })).toEqual([["Drop"]]);
});

test("a tare moves every value and fills no gap", () => {
  expect(netOf({ timesMs: [1, 2], values: [12, null] }, 2).values).toEqual([10, null]);
});
