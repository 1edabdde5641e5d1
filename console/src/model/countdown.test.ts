import { expect, test } from "vitest";
import { formatCountdown, nextTimeOfDay } from "./countdown";

test.each([
  [600_000, "T−10:00"],
  [1, "T−00:01"],
  [0, "T+00:00"],
  [-999, "T+00:00"],
  [-61_000, "T+01:01"],
  [3_599_001, "T−1:00:00"],
])("%d ms before T-0 reads %s", (ms, text) => expect(formatCountdown(ms, 0)).toBe(text));

test("a time of day that has passed is tomorrow's", () => {
  const now = new Date(2030, 11, 31, 23, 50).getTime();
  expect(nextTimeOfDay("23:55", now) - now).toBe(300_000);
  expect(nextTimeOfDay("00:10:30", now) - now).toBe(1_230_000);
});
