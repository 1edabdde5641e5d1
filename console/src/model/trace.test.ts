import { expect, test } from "vitest";
import { applyPatch, axisRange, emptyTrace, envelope, extentOf, spread, valueAt } from "./trace";

function patch(from_ms: number, offsets_ms: number[], values: (number | null)[]) {
  return { channel: "Tank", from_ms, offsets_ms, values };
}

test("a patch replaces the points from its start on, so late samples land in order", () => {
  const trace = emptyTrace();
  applyPatch(trace, patch(0, [10, 60, 2999, 3000], [1, 2, null, 5]), 3000);
  applyPatch(trace, patch(50, [10, 1000, 2950], [2, 9, 5]), 3000);
  expect(trace).toEqual({ timesMs: [10, 60, 1050, 3000], values: [1, 2, 9, 5] });
});

test("points older than five minutes are dropped", () => {
  const trace = emptyTrace();
  applyPatch(trace, patch(0, [0, 1000], [1, 2]), 1000);
  applyPatch(trace, patch(300_500, [0], [3]), 300_500);
  expect(trace.values).toEqual([2, 3]);
});

test("the envelope keeps a spike, a dip and a gap at their own times", () => {
  const timesMs = Array.from({ length: 1000 }, (_, i) => i);
  const values: (number | null)[] = timesMs.map(() => 5);
  [values[333], values[340], values[700]] = [900, -7, null];
  expect(envelope({ timesMs, values }, 0, 1000, 500)).toEqual({
    timesMs: [333, 340, 500, 700, 999],
    values: [900, -7, 5, null, 5],
  });
});

test("the envelope leaves out what is outside the span", () => {
  expect(envelope({ timesMs: [1, 20, 40], values: [99, 2, 98] }, 10, 30, 5).values).toEqual([2]);
});

test("a cursor reads the nearest point, and nothing in a gap or long after the end", () => {
  const trace = { timesMs: [100, 200, 4999, 5000], values: [1, 2, null, 3] };
  const read = [50, 100, 140, 160, 300, 5000, 5900, 6100].map((timeMs) => valueAt(trace, timeMs, 1000));
  expect(read).toEqual([null, 1, 1, 2, null, 3, 3, null]);
});

test("the extent ignores gaps and names the highest trace", () => {
  const of = (...values: (number | null)[]) => ({ timesMs: values.map((_, i) => i), values });
  expect(extentOf([of(3, null), of(null, 8, 4)])).toEqual({ low: 3, high: 8, highest: 1 });
  expect(extentOf([of(null)])).toBeNull();
});

test("an axis holds the data and does not magnify noise", () => {
  expect(axisRange({ low: -0.1, high: 0.1, highest: 0 }, "psi")).toEqual([-11, 11]);
  expect(axisRange({ low: 0, high: 1000, highest: 0 }, "psi")).toEqual([-50, 1050]);
});

test("tags move apart and stay inside", () => {
  expect(spread([5, 6, 99, 100], 10, 100)).toEqual([5, 15, 90, 100]);
});
