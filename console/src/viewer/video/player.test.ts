/** The clocks, on videos that play in virtual time. */

import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Player } from "./player";
import { type Track, tracksOf } from "./tracks";

const TICK_MS = 10;

class FakeVideo extends EventTarget {
  position = 0;
  paused = true;
  seeking = false;
  readyState = 4;
  playbackRate = 1;
  seeksInPlay = 0;
  rates = new Set<number>();
  #onFrame: VideoFrameRequestCallback | null = null;

  constructor(public duration: number) {
    super();
  }

  get ended() {
    return this.position >= this.duration;
  }
  get currentTime() {
    return this.position;
  }
  set currentTime(position: number) {
    this.seeksInPlay += Number(!this.paused);
    [this.position, this.seeking] = [position, true];
  }

  canPlayType = () => "probably";
  async play() {
    this.paused = false;
  }
  pause() {
    this.paused = true;
  }
  requestVideoFrameCallback(callback: VideoFrameRequestCallback) {
    this.#onFrame = callback;
  }

  /** It has 25 frames a second. */
  pass(): void {
    const shown = Math.floor(this.position * 25);
    if (this.seeking) {
      this.seeking = false;
      this.dispatchEvent(new Event("seeked"));
    } else if (!this.paused && this.readyState > 2) {
      this.rates.add(this.playbackRate);
      this.position = Math.min(this.duration, this.position + (this.playbackRate * TICK_MS) / 1000);
      const frame = Math.floor(this.position * 25);
      if (frame > shown) this.#onFrame?.(0, { mediaTime: frame / 25 } as VideoFrameCallbackMetadata);
    }
  }
}

let videos: FakeVideo[];
let player: Player;

/** Each piece is its start in the file, and its start and end in the run. */
function camera(...pieces: [number, number, number][]): FakeVideo {
  const video = new FakeVideo(pieces.reduce((sum, [, start, end]) => sum + end - start, 0));
  const clip = {
    ...{ recording: "r", label: "record", stream: "pad", codec: "avc1", approximate: null, foreign: false },
    ...{ clock_offset_ms: null, clock_uncertainty_ms: null },
    pieces: pieces.map(([file_s, start_s, end_s]) => ({ file_s, start_s, end_s })),
  };
  player.attach(video as unknown as HTMLVideoElement, tracksOf([clip], player.bounds)[0] as Track);
  videos.push(video);
  return video;
}

function pass(seconds: number): void {
  for (let ms = 0; ms < seconds * 1000; ms += TICK_MS) {
    for (const video of videos) video.pass();
    vi.advanceTimersByTime(TICK_MS);
  }
}

beforeEach(() => {
  vi.useFakeTimers();
  vi.stubGlobal("requestAnimationFrame", (callback: () => void) => setTimeout(callback, TICK_MS));
  vi.stubGlobal("cancelAnimationFrame", clearTimeout);
  videos = [];
  player = new Player(async () => []);
  player.bounds = [0, 70];
});
afterEach(() => {
  expect(videos.map(({ seeksInPlay }) => seeksInPlay).filter(Boolean)).toEqual([]);
  vi.useRealTimers();
});

test("play is in real time through an outage, and ends with the run", () => {
  const pad = camera([0, 2, 22], [20, 54, 64]);
  player.play();
  pass(10);
  expect(player.time.value).toBeCloseTo(10, 0);
  expect(player.time.value).toBeCloseTo(2 + Math.floor(pad.position * 25) / 25, 6);
  pass(30);
  expect([player.time.value, pad.paused]).toEqual([expect.closeTo(40, 0), true]);
  pass(20);
  expect(player.time.value).toBeCloseTo(60, 0);
  expect(player.time.value).toBeCloseTo(34 + Math.floor(pad.position * 25) / 25, 6);
  pass(11);
  expect([player.time.value, player.playing.value]).toEqual([70, false]);
});

test.each([-0.9, 0.9])("an error of %d s is trimmed away, by 10 percent at most", (errorS) => {
  const [master, other] = [camera([0, 0, 70]), camera([0, 0, 70])] as [FakeVideo, FakeVideo];
  player.play();
  pass(2);
  other.position += errorS;
  pass(4);
  expect(other.position - master.position).toBeCloseTo(Math.sign(errorS) * 0.5, 1);
  pass(8);
  expect(Math.abs(other.position - master.position)).toBeLessThan(0.02);
  expect([...other.rates].filter((rate) => rate < 0.9 || rate > 1.1)).toEqual([]);
  expect([...master.rates]).toEqual([1]);
});

test("an error of over a second is sought away", () => {
  const [master, other] = [camera([0, 0, 70]), camera([0, 0, 70])] as [FakeVideo, FakeVideo];
  player.play();
  pass(3);
  other.position -= 1.2;
  pass(0.1);
  expect(other.position).toBeCloseTo(master.position, 1);
});

test("all wait for a master that has run dry, and the next takes over where it ends", () => {
  const [master, other] = [camera([0, 0, 5]), camera([0, 0, 70])] as [FakeVideo, FakeVideo];
  player.play();
  pass(2);
  master.readyState = 2;
  pass(5);
  expect([player.time.value, other.position]).toEqual([expect.closeTo(2, 0), expect.closeTo(2, 0)]);
  master.readyState = 4;
  pass(6);
  expect(player.time.value).toBeCloseTo(8, 0);
  expect(player.time.value).toBeCloseTo(Math.floor(other.position * 25) / 25, 6);
});

test.each([9.7, 3, 30])("a jump to %d s in play goes on from there", (time) => {
  const pad = camera([0, 0, 70]);
  player.play();
  pass(10);
  player.seek(time);
  pass(0.1);
  expect(pad.position - time).toBeCloseTo(0.09, 1);
  expect(player.time.value - time).toBeCloseTo(0.06, 1);
});
