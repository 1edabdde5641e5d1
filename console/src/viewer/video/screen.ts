/** One camera's video element, which is made to show the instant that it is given. */

import { Store } from "../../live/store";
import type { Clip } from "../types";
import { clipUrl, codecOf } from "./clips";
import { positionOf, type Stretch, stretchAt, type Track } from "./tracks";

export const SEEK_PAST_S = 1;
const MAX_TRIM = 0.1;
const IN_STEP_S = 0.01;
const TRIM_PER_S = 2; // of error
const BEHIND_S = 0.15;
const RETRY_MS = 2000;
const HAS_FRAME = 2; // values of readyState
const CAN_PLAY = 3;

export type Showing = "none" | "unplayable" | "failed" | "loading" | "out of step" | "picture";

/** The rate that takes away an error, which is positive for a video that is ahead. */
function trimmed(errorS: number): number {
  if (Math.abs(errorS) < IN_STEP_S) return 1;
  return Number((1 - Math.max(-MAX_TRIM, Math.min(MAX_TRIM, errorS * TRIM_PER_S))).toFixed(2));
}

export class Screen {
  readonly showing = new Store<Showing>("none");
  readonly clip = new Store<Clip | null>(null);
  #url = "";
  #putOff: { url: string; why: Showing } | null = null;
  #retry: ReturnType<typeof setTimeout> | undefined;
  #listening = new AbortController();

  constructor(
    readonly video: HTMLVideoElement,
    public track: Track,
    private readonly onChange: () => void,
    onFrame: (position: number) => void,
  ) {
    const { signal } = this.#listening;
    for (const event of ["loadedmetadata", "loadeddata", "canplay", "seeked"]) {
      video.addEventListener(event, onChange, { signal });
    }
    video.addEventListener("error", () => this.putOff("failed"), { signal });
    const frame: VideoFrameRequestCallback = (_, { mediaTime }) => {
      if (signal.aborted) return;
      video.requestVideoFrameCallback(frame);
      onFrame(mediaTime);
    };
    video.requestVideoFrameCallback(frame);
  }

  /** Drop the clip, and with it any connection, and take it up again in a while. */
  putOff(why: "failed" | "loading"): void {
    if (!this.#url) return;
    this.#putOff = { url: this.#url, why };
    this.#unload();
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => {
      this.#putOff = null;
      this.onChange();
    }, RETRY_MS);
    this.onChange();
  }

  close(): void {
    this.#listening.abort();
    clearTimeout(this.#retry);
    this.#unload();
  }

  /** What it has for an instant, if it can show that. */
  usable(time: number): Stretch | undefined {
    const stretch = stretchAt(this.track, time);
    return stretch && !this.#obstacle(stretch.clip) ? stretch : undefined;
  }

  /** The instant that it has played up to, or null while it is not under way in that stretch's file. */
  reached({ clip, shift, end }: Stretch): number | null {
    const { ended, paused, seeking, readyState, currentTime } = this.video;
    if (this.#url !== clipUrl(clip) || seeking) return null;
    if (ended) return Math.max(end, currentTime - shift);
    return paused || readyState < CAN_PLAY ? null : currentTime - shift;
  }

  /** Stand still at an instant. */
  hold(time: number): void {
    this.video.pause();
    const stretch = this.usable(time);
    this.#report(time, stretch && this.#cue(stretch, time, 1e-5) ? "picture" : "loading");
  }

  /** Play on from an instant. Seeking a playing video freezes Safari, so a small error is trimmed away. */
  run(time: number, clock: number, isMaster: boolean): void {
    const { video } = this;
    const stretch = this.usable(time);
    if (!stretch) {
      video.pause();
      const next = this.track.stretches.find(({ start }) => start > time);
      if (next && !this.#obstacle(next.clip)) this.#cue(next, next.start, IN_STEP_S);
      this.#report(time, "loading");
      return;
    }
    const error = () => video.currentTime - positionOf(stretch, clock);
    if (this.#url !== clipUrl(stretch.clip) || Math.abs(error()) > SEEK_PAST_S) video.pause();
    if (video.paused && !video.seeking) {
      this.#cue(stretch, clock, 2 * IN_STEP_S);
      // Playing one that has ended would start it again. A pause may overtake the promise.
      if (video.readyState && !video.ended) video.play().catch(() => {});
    }
    const rate = isMaster ? 1 : trimmed(error());
    if (video.playbackRate !== rate) video.playbackRate = rate;
    const isOut = !isMaster && Math.abs(error()) > BEHIND_S;
    this.#report(time, this.#hasFrame() ? (isOut ? "out of step" : "picture") : "loading");
  }

  /** Whether it is there already. One seek is made at a time, so that a drag does not queue them. */
  #cue(stretch: Stretch, time: number, withinS: number): boolean {
    const { video } = this;
    if (this.#url !== clipUrl(stretch.clip)) {
      this.#url = clipUrl(stretch.clip);
      video.src = this.#url;
    }
    if (!video.readyState || video.seeking) return false;
    const position = Math.min(positionOf(stretch, time), video.duration);
    if (Math.abs(video.currentTime - position) > withinS) video.currentTime = position;
    return this.#hasFrame();
  }

  #hasFrame(): boolean {
    return !this.video.seeking && this.video.readyState >= HAS_FRAME;
  }

  #obstacle(clip: Clip): Showing | null {
    if (!this.video.canPlayType(codecOf(clip).type)) return "unplayable";
    return clipUrl(clip) === this.#putOff?.url ? this.#putOff.why : null;
  }

  #report(time: number, otherwise: Showing): void {
    const clip = stretchAt(this.track, time)?.clip ?? null;
    this.clip.set(clip);
    this.showing.set(clip ? (this.#obstacle(clip) ?? otherwise) : "none");
  }

  #unload(): void {
    this.#url = "";
    this.video.removeAttribute("src");
    this.video.load();
  }
}
