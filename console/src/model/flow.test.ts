import { expect, test } from "vitest";
import { flowRequest } from "./flow";

const HOLD = { max_ms: 3000 };
const row = (valve: string, delay: string, shut = false) => ({ valve, tableDelayMs: 250, delay, shut });

test("the plan names only what differs from the tables", () => {
  expect(flowRequest(HOLD, "3", [row("Fuel", "0.25")])).toEqual({ hold_ms: 3000, plan: null });
  expect(flowRequest(HOLD, "1,5", [row("Fuel", "0"), row("LOX", "junk", true), row("N2", "0.25")])).toEqual({
    hold_ms: 1500,
    plan: [
      { valve: "Fuel", delay_ms: 0 },
      { valve: "LOX", delay_ms: null },
    ],
  });
});

test.each(["", "0", "3.001", "soon"])("a duration of %j is not sent", (duration) => {
  expect(flowRequest(HOLD, duration, [])).toEqual({ problem: expect.stringContaining("at most 3 s") });
});

test("an empty delay is not taken for zero or for shut", () => {
  expect(flowRequest(HOLD, "2", [row("Fuel", "")])).toEqual({ problem: expect.stringContaining("Fuel") });
});
