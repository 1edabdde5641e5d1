import { expect, test } from "vitest";
import { meanOf, scaleOf } from "./bars";

const reads = (value: number, calibrated = true) => ({ value, problem: null, calibrated });

test("a bar shows the mean, marked if any sensor is uncalibrated", () => {
  expect(meanOf([reads(500), reads(520, false)])).toEqual(reads(510, false));
});

test("a bar has no value while one of its sensors has none", () => {
  const stale = { value: null, problem: "stale for 2.0 s", calibrated: true };
  expect(meanOf([reads(500), stale])).toEqual(stale);
  expect(meanOf([undefined]).value).toBeNull();
  expect(meanOf([]).value).toBeNull();
});

test("the lowest limits count, and the track reaches past MEOP", () => {
  const channels = [
    { nop: null, meop: 700 },
    { nop: 500, meop: 600 },
  ];
  expect(scaleOf(channels, 0)).toEqual({ nop: 500, meop: 600, top: 690 });
});

test("without limits the track holds the reading", () => {
  expect(scaleOf([{ nop: null, meop: null }], 4000).top).toBe(5000);
});
