import { expect, test } from "vitest";
import { arrange, keyOf, type Layer, type Line, layersOf, queryOf, valueAt } from "./layers";
import type { Channel, RunInfo } from "./types";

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
