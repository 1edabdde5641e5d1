import { expect, test } from "vitest";
import { arrange, keyOf, type Layer, type Line, layersOf, queryOf, traceOf, valueAt } from "./layers";
import type { Channel, RunInfo, Series } from "./types";

function channel(name: string, entity: string, kind = "sensor"): Channel {
  return { name, entity, component: entity, kind, field: "value", unit: "psi" } as Channel;
}

function run(id: string, t0_s: number, channels: Channel[]): RunInfo {
  return { entry: { id }, start_s: 0, end_s: 100, channels, firings: [{ t0_s }] } as RunInfo;
}

test("runs meet at T-0, and their channels by role and never by connector", () => {
  const first = run("a", 30, [channel("Chamber", "PT1.CH5"), channel("Fuel Tank", "PT1.CH1")]);
  const second = run("b", 70, [channel("CHAMBER", "PT1.CH2"), channel("Bottle", "PT1.CH1")]);
  const runs = [first, second].map((info): [RunInfo, number] => [info, 1]);
  const laid = layersOf(runs, first.channels)[1] as Layer;
  expect(queryOf(laid, [29, 36], false)).toBe("channel=CHAMBER&start=69&end=76&clock=sample");
  expect(queryOf(laid, [61, 62], false)).toBeNull();
});

test("a gap has no value, and a step holds from before the span", () => {
  const info = run("a", 0, [channel("Tank", "PT1.CH1"), channel("Main", "ACT_CMD.B1.CH1", "valve")]);
  const layer = layersOf([[info, 1]], info.channels)[0] as Layer;
  const traces = new Map([
    [keyOf(layer, "Tank"), { timesMs: [2000, 3000, 3500, 9000], values: [5, 6, null, 7] }],
    [keyOf(layer, "Main"), { timesMs: [0, 8000], values: [1, 0] }],
  ]);
  const { lanes, charts } = arrange([layer], traces, [2, 10]);
  const valuesOf = (line?: Line) => [2.2, 2.9, 8.5].map((time) => valueAt(line as Line, time));
  expect(valuesOf(charts.get("psi")?.[0])).toEqual([5, 6, null]);
  expect(valuesOf(lanes[0])).toEqual([1, 1, 0]);
});

test("a run with no T-0 starts when the first does, and the others still meet", () => {
  const [early, late, bare] = [run("a", 30, []), run("b", 70, []), { ...run("c", 0, []), firings: [] }];
  const shifts = (...runs: RunInfo[]) =>
    layersOf(
      runs.map((info) => [info, 1]),
      [],
    ).map(({ shiftS }) => shiftS);
  expect(shifts(early, bare, late)).toEqual([0, 0, -40]);
  expect(shifts(bare, early, late)).toEqual([0, 0, -40]);
});

test("the samples beside the span carry a line to its edges, and are not in view", () => {
  const info = run("a", 0, [channel("Tank", "PT1.CH1")]);
  const layer = layersOf([[info, 1]], info.channels)[0] as Layer;
  const lineOf = (series: Partial<Series>) => {
    const trace = traceOf({ times_s: [], values: [], ...series } as Series, layer);
    return arrange([layer], new Map([[keyOf(layer, "Tank"), trace]]), [2, 3]).charts.get("psi")?.[0];
  };
  const between = lineOf({ before: [1, 10], after: [5, 50] });
  expect([between?.trace.values, between?.drawn]).toEqual([[], { timesMs: [2000, 3000], values: [20, 30] }]);
  expect(lineOf({ before: [1, 10], after: null })?.drawn.values).toEqual([]);
});
