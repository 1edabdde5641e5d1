import { expect, test } from "vitest";
import { fitted, searchOf, type View, viewOf, zoomed } from "./view";

test("a view survives its URL", () => {
  const view: View = {
    channels: ["Fuel & Ox, 50 %", "a=b+c"],
    span: [-0.25, 12.000001],
    firing: 2,
    overlays: [
      { run: "20261107-220322-000", firing: 1 },
      { run: "20261107-220322-000", firing: 3 },
    ],
    cursors: [4, 3],
    cameras: ["pad", "tanks 2"],
    playhead: 0,
    arrival: true,
    hardware: true,
    file: "scripts/press.script",
    compare: "other",
  };
  expect(viewOf(searchOf(view))).toEqual(view);
  expect(viewOf(searchOf({ ...view, channels: [] })).channels).toEqual([]);
  expect(searchOf(viewOf(""))).toBe("");
});

test("what makes no sense in a URL is left out", () => {
  for (const search of ["span=5_1", "span=1_", "span=NaN_2", "cursors=1_Infinity", "t0=-1", "t0=1.5"]) {
    expect(viewOf(search)).toEqual(viewOf(""));
  }
});

test("a zoom keeps the instant under the pointer, and stays within the run", () => {
  expect(zoomed([0, 10], 0.5, 8)).toEqual([4, 9]);
  expect(fitted(zoomed([8, 10], 2), [0, 10])).toEqual([6, 10]);
  expect(fitted([-50, 50], [0, 10])).toEqual([0, 10]);
  expect(fitted([3, 3], [0, 10])).toEqual([3, 3.001]);
});
