import { expect, test } from "vitest";
import { footnotes, placeStates } from "./states";

test("states keep their places, and those with none or a taken one follow", () => {
  const panels: Record<string, [number, number] | null> = {
    Loose: null,
    Idle: [0, 0],
    Fire: [90, 7],
    Twin: [0, 0],
  };
  const { placed } = placeStates(Object.entries(panels).map(([name, panel]) => ({ name, panel })));
  expect(placed.map(({ state, row, column }) => [state.name, row, column])).toEqual([
    ["Idle", 1, 1],
    ["Fire", 2, 2],
    ["Loose", 3, 1],
    ["Twin", 3, 2],
  ]);
});

test("each reason is given once, the rarest first", () => {
  const refusals = { Press: "not allowed", Armed: null, Ready: "not allowed", Fire: "Fire is locked" };
  expect(footnotes(Object.entries(refusals).map(([name, refusal]) => ({ name, refusal })))).toEqual([
    { mark: "1", reason: "locked", states: ["Fire"] },
    { mark: "2", reason: "not allowed", states: ["Press", "Ready"] },
  ]);
});
