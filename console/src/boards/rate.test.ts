import { expect, test } from "vitest";
import { Rate } from "./rate";

function watch(rate: Rate, fromMs: number, toMs: number, countAt: (ms: number) => number) {
  const looks = Array.from({ length: (toMs - fromMs) / 100 }, (_, n) => fromMs + n * 100);
  return looks.map((ms) => rate.at(ms, countAt(ms)));
}

test("a heartbeat is unknown until it has been timed, and then steady", () => {
  const seen = watch(new Rate(), 300, 30_000, (ms) => 50 + Math.floor(ms / 2000));
  expect([...new Set(seen)]).toEqual([null, 0.5]);
});

test("silence is zero, and is not averaged into what follows", () => {
  const rate = new Rate();
  expect(watch(rate, 0, 9000, (ms) => Math.min(ms, 5000) / 10).at(-1)).toBe(0);
  expect(watch(rate, 9000, 9500, (ms) => ms / 10 - 390).at(-1)).toBe(100);
});

test("a counter that starts again gives no negative rate", () => {
  const seen = watch(new Rate(), 0, 8000, (ms) => (ms % 4000) / 10);
  expect(new Set(seen)).toEqual(new Set([null, 100]));
});
