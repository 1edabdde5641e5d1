/** The playhead, and the screens that follow it.
 *
 * In play, the first screen that has footage is the master: the playhead is the instant of the frame that it
 * last presented, and waits when it does. Where no screen has any, the playhead goes by the browser's clock.
 */

import { Store } from "../../live/store";
import type { Clip } from "../types";
import type { Span } from "../view";
import { Screen, SEEK_PAST_S } from "./screen";
import { NUDGE_S, positionOf, type Stretch, stepped, type Track } from "./tracks";

const UNPRESENTED_S = 0.25; // a video that is out of sight, or has few frames, may present none for longer
const EARLY_S = 0.05;
const MAX_WAITING_STEPS = 10;
const PAST_S = 1e-6;

/** When the frames near a second of a clip's file are shown. */
export type FramesOf = (clip: Clip, position: number) => Promise<number[]>;

export class Player {
  readonly time = new Store(0);
  readonly playing = new Store(false);
  bounds: Span = [0, 0];
  #screens: Screen[] = [];
  #tickedMs = 0;
  #request = 0;
  #steps = Promise.resolve();
  #waitingSteps = 0;

  constructor(private readonly framesOf: FramesOf) {}

  attach(video: HTMLVideoElement, track: Track): Screen {
    const screen: Screen = new Screen(
      video,
      track,
      () => this.direct(),
      (position) => this.#presented(screen, position),
    );
    this.#screens.push(screen);
    this.direct();
    return screen;
  }

  detach(screen: Screen): void {
    this.#screens = this.#screens.filter((other) => other !== screen);
    screen.close();
  }

  seek(time: number): void {
    this.#moveTo(time);
    for (const screen of this.#screens) screen.hold(this.time.value);
    this.direct();
  }

  play(): void {
    if (this.playing.value) return;
    if (this.time.value >= this.bounds[1]) this.seek(this.bounds[0]);
    this.playing.set(true);
    this.#tickedMs = performance.now();
    this.#tick();
  }

  pause(): void {
    cancelAnimationFrame(this.#request);
    this.playing.set(false);
    this.direct();
  }

  /** Give up the browser's connections for a while. */
  makeWay(): void {
    this.pause();
    for (const screen of this.#screens) screen.putOff("loading");
  }

  /** By one of the master's frames. A key that is held does not run up a queue. */
  step(way: 1 | -1): Promise<void> {
    this.pause();
    if (this.#waitingSteps >= MAX_WAITING_STEPS) return this.#steps;
    this.#waitingSteps++;
    this.#steps = this.#steps.then(async () => {
      const [time, stretch] = [this.time.value, this.#master()?.[1]];
      const frames =
        stretch && (await this.framesOf(stretch.clip, positionOf(stretch, time)).catch(() => []));
      if (time === this.time.value) this.seek(stepped(time, way, stretch, frames));
      this.#waitingSteps--;
    });
    return this.#steps;
  }

  /** Tell each screen what to show. */
  direct(): void {
    const time = this.time.value;
    const master = this.#master();
    const clock = master ? this.#clock(...master) : time;
    for (const screen of this.#screens) {
      if (this.playing.value && screen === master?.[0]) screen.run(time, clock ?? time, true);
      else if (this.playing.value && clock !== null) screen.run(time, clock, false);
      else screen.hold(time);
    }
  }

  #master(): [Screen, Stretch] | undefined {
    for (const screen of this.#screens) {
      const stretch = screen.usable(this.time.value);
      if (stretch) return [screen, stretch];
    }
  }

  /** Null while the master is not playing near the playhead. */
  #clock(master: Screen, stretch: Stretch): number | null {
    const reached = master.reached(stretch);
    if (reached === null) return null;
    return Math.abs(master.video.currentTime - positionOf(stretch, this.time.value)) <= SEEK_PAST_S
      ? reached
      : null;
  }

  #presented(screen: Screen, position: number): void {
    const master = this.#master();
    if (!this.playing.value || master?.[0] !== screen) return;
    const [stretch, clock] = [master[1], this.#clock(...master)];
    // A frame from before a seek may be reported after it.
    if (clock === null || position - stretch.shift > clock + EARLY_S) return;
    this.#advance(position - stretch.shift, stretch);
    this.direct();
  }

  #tick = (): void => {
    const [time, master, nowMs] = [this.time.value, this.#master(), performance.now()];
    if (master) {
      const [stretch, clock] = [master[1], this.#clock(...master)];
      if (clock !== null)
        this.#advance(clock >= stretch.end - NUDGE_S ? Infinity : clock - UNPRESENTED_S, stretch);
    } else {
      const starts = this.#screens.flatMap(({ track }) => track.stretches.map(({ start }) => start));
      this.#moveTo(
        Math.min(time + (nowMs - this.#tickedMs) / 1000, ...starts.filter((start) => start > time)),
      );
    }
    this.#tickedMs = nowMs;
    if (this.time.value >= this.bounds[1]) this.pause();
    else {
      this.direct();
      this.#request = requestAnimationFrame(this.#tick);
    }
  };

  #advance(time: number, { end }: Stretch): void {
    if (time > this.time.value) this.#moveTo(Math.min(time, end + PAST_S));
  }

  #moveTo(time: number): void {
    this.time.set(Math.min(this.bounds[1], Math.max(this.bounds[0], time)));
  }
}
