import { expect, test } from "vitest";
import type { ValveStatus } from "../api/types";
import { stepsOf } from "./plan";

test("a plan is in order of time, and leaves out only valves that are known to be in place", () => {
  const now: Record<string, Partial<ValveStatus>> = {
    Main: { commanded: "closed" },
    Igniter: { commanded: "closed" },
    Vent: { commanded: null },
    Fill: { commanded: "closed" },
    Press: { commanded: "closed", duty: 0.4 },
  };
  const valves = Object.entries(now).map(([name, valve]) => ({ name, ...valve }) as ValveStatus);
  const moves = [
    { valve: "Main", open: true, delay_ms: 500 },
    { valve: "Vent", open: false, delay_ms: 0 },
    { valve: "Igniter", open: true, delay_ms: 0 },
    { valve: "Fill", open: false, delay_ms: 0 },
    { valve: "Press", open: false, delay_ms: 0 },
  ];
  expect(stepsOf(moves, valves)).toEqual([
    { delayMs: 0, open: true, valves: ["Igniter"] },
    { delayMs: 0, open: false, valves: ["Vent", "Press"] },
    { delayMs: 500, open: true, valves: ["Main"] },
  ]);
});
