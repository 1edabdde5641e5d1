import { expect, test } from "vitest";
import type { Clip } from "../types";
import {
  followed,
  marksOf,
  opening,
  positionOf,
  type Stretch,
  stepped,
  stretchAt,
  type Track,
  tracksOf,
} from "./tracks";

function clip(label: string, ...pieces: [file_s: number, start_s: number, end_s: number][]): Clip {
  return {
    recording: label,
    label,
    stream: "pad",
    codec: "avc1",
    pieces: pieces.map(([file_s, start_s, end_s]) => ({ file_s, start_s, end_s })),
    approximate: null,
    foreign: false,
    clock_offset_ms: null,
    clock_uncertainty_ms: null,
  };
}

const trackOf = (...clips: Clip[]) => tracksOf(clips, [0, 100])[0] as Track;
const OUTAGE = clip("record", [0, -3, 17], [20, 49, 59]);

test("a Record is preferred, and a Save fills what it lacks", () => {
  const track = trackOf(clip("save", [0, 10, 120]), OUTAGE);
  expect(track.stretches.map(({ start, end, clip }) => [start, end, clip.label])).toEqual([
    [0, 17, "record"],
    [17, 49, "save"],
    [49, 59, "record"],
    [59, 100, "save"],
  ]);
  expect(positionOf(stretchAt(track, 50) as Stretch, 50)).toBeCloseTo(21);
  expect(positionOf(stretchAt(track, 30) as Stretch, 30)).toBeCloseTo(20);
  expect(marksOf(track).map(({ span }) => span)).toEqual([[0, 100]]);
});

test("an outage has no video, and its edge never shows the frame from beyond it", () => {
  const track = trackOf(OUTAGE);
  expect(stretchAt(track, 17.01)).toBeUndefined();
  expect(positionOf(stretchAt(track, 17) as Stretch, 17)).toBeLessThan(20);
});

test("a correction of drift is no outage, either way", () => {
  const track = trackOf(clip("burn", [0, 0, 10], [10, 10.02, 20.02], [20, 20, 30]));
  expect(marksOf(track).map(({ span }) => span)).toEqual([[0, 30]]);
  expect(positionOf(stretchAt(track, 20.01) as Stretch, 20.01)).toBeCloseTo(20.01);
});

test("a step goes to the next frame, over an outage too, and goes on where there is none", () => {
  const track = trackOf(OUTAGE);
  const step = (time: number, way: 1 | -1) =>
    stepped(time, way, stretchAt(track, time), [19.5, 19.9, 20, 20.3]);
  expect(step(16.6, 1)).toBeCloseTo(16.9);
  expect(step(16.95, -1)).toBeCloseTo(16.5);
  expect([step(16.9, 1), step(49, -1)]).toEqual([49, expect.closeTo(16.9)]);
  expect(step(30, 1)).toBeCloseTo(30.033);
});

test("a run opens in the first firing that was filmed", () => {
  const firing = (t0_s: number) => ({ kind: "burn" as const, t0_s, end_s: t0_s + 4 });
  expect(opening([trackOf(OUTAGE)], { firings: [firing(30), firing(50)] })?.[1]).toBe(52);
  expect(opening([trackOf(clip("save", [0, 7, 9]))], { firings: [firing(30)] })?.[1]).toBe(7);
});

test("a plot scrolls before the playhead reaches its edge", () => {
  expect([followed([0, 8], 5), followed([0, 8], 7)]).toEqual([null, [5, 13]]);
});
