import { expect, test } from "vitest";
import { type CameraStatus, judge } from "./signal";

const live: CameraStatus = {
  name: "pad",
  signal: "live",
  cause: null,
  format: null,
  warning: null,
  buffered_s: 0,
};

test("a tile is live only with the server's word and a young picture", () => {
  expect(judge(live, 300, "").signal).toBe("live");
  expect(judge(live, 2001, "").signal).toBe("stale");
  expect(judge(live, null, "").signal).toBe("no signal");
  expect(judge(undefined, 300, "").signal).toBe("no signal");
  expect(judge({ ...live, signal: "stale" }, 300, "").signal).toBe("stale");
});
