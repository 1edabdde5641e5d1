import { expect, test } from "vitest";
import { footnotes } from "./states";

test("each reason is given once, the rarest first", () => {
  const refusals = { Press: "not allowed", Armed: null, Ready: "not allowed", Fire: "Fire is locked" };
  expect(footnotes(Object.entries(refusals).map(([name, refusal]) => ({ name, refusal })))).toEqual([
    { mark: "1", reason: "locked", states: ["Fire"] },
    { mark: "2", reason: "not allowed", states: ["Press", "Ready"] },
  ]);
});
