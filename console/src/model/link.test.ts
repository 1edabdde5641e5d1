import { expect, test } from "vitest";
import { linkOf } from "./link";

test("only a fresh status over a fresh link is live", () => {
  expect(linkOf(null, false)).toBe("connecting");
  expect(linkOf({ silenceMs: 50, statusAgeMs: 120 }, false)).toBe("live");
  expect(linkOf({ silenceMs: 1600, statusAgeMs: 120 }, false)).toBe("lost");
  expect(linkOf({ silenceMs: 50, statusAgeMs: 1100 }, false)).toBe("stalled");
  expect(linkOf({ silenceMs: 50, statusAgeMs: null }, false)).toBe("stalled");
  expect(linkOf({ silenceMs: 50, statusAgeMs: 120 }, true)).toBe("signed out");
});
