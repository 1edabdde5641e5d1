import { expect, test } from "vitest";
import { linkOf, ServerClock } from "./link";

test("only a fresh status over a fresh link is live", () => {
  expect(linkOf(null, false)).toBe("connecting");
  expect(linkOf({ silenceMs: 50, statusAgeMs: 120 }, false)).toBe("live");
  expect(linkOf({ silenceMs: 1800, statusAgeMs: 120 }, false)).toBe("lost");
  expect(linkOf({ silenceMs: 50, statusAgeMs: 1100 }, false)).toBe("stalled");
  expect(linkOf({ silenceMs: 50, statusAgeMs: null }, false)).toBe("stalled");
  expect(linkOf({ silenceMs: 50, statusAgeMs: 120 }, true)).toBe("signed out");
});

test("an update that was held up does not set the clock back", () => {
  const clock = new ServerClock();
  clock.hear(70_000, 300);
  clock.hear(70_400, 410);
  clock.hear(70_450, 3460);
  expect(clock.at(3460) - 70_450).toBeCloseTo(3000, -1);
});

test("a clock that runs fast does not make a sound link look late", () => {
  const clock = new ServerClock();
  for (let ms = 0; ms <= 36e6; ms += 1000) clock.hear(ms, ms * 1.0002);
  expect(clock.at(36e6 * 1.0002)).toBeCloseTo(36e6, 0);
});
