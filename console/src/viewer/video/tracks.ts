/** Each camera's clips, joined on the run's time. */

import type { Clip, RunInfo } from "../types";
import type { Span } from "../view";

export const NUDGE_S = 0.001; // into a frame, since at its very start rounding may give the one before
export const SEAM_S = 0.1; // a shorter gap is a correction of the clock, and no outage
const SOME_FRAME_S = 1 / 30;

/** Where one piece of a clip is what a camera shows. */
export interface Stretch {
  start: number;
  end: number;
  clip: Clip;
  shift: number; // from the run's time to the file's
  lastInFile: number;
}

export interface Track {
  camera: string;
  stretches: Stretch[]; // in order, with no overlap
}

function uncovered([start, end]: Span, taken: Stretch[]): Span[] {
  const free: Span[] = [];
  for (const other of taken.filter((s) => s.start < end && s.end > start).sort((a, b) => a.start - b.start)) {
    free.push([start, other.start]);
    start = other.end;
  }
  return [...free, [start, end] as Span].filter(([from, to]) => to - from > NUDGE_S);
}

function joined(clips: Clip[], [first, last]: Span): Stretch[] {
  const rank = ({ label, approximate, foreign }: Clip) =>
    (foreign ? 4 : 0) + (label === "record" ? 0 : 2) + (approximate ? 1 : 0);
  const stretches: Stretch[] = [];
  for (const clip of clips.toSorted((a, b) => rank(a) - rank(b))) {
    for (const { file_s, start_s, end_s } of clip.pieces.toReversed()) {
      const shift = file_s - start_s;
      for (const [start, end] of uncovered([Math.max(first, start_s), Math.min(last, end_s)], stretches)) {
        stretches.push({ start, end, clip, shift, lastInFile: end_s + shift - 2 * NUDGE_S });
      }
    }
  }
  return stretches
    .sort((a, b) => a.start - b.start)
    .map((stretch, i) => {
      const next = stretches[i + 1]?.start ?? Infinity;
      return next - stretch.end < SEAM_S ? { ...stretch, end: next } : stretch;
    });
}

export function tracksOf(clips: Clip[], bounds: Span): Track[] {
  const of = (camera: string) => clips.filter(({ stream }) => stream === camera);
  return [...new Set(clips.map(({ stream }) => stream))]
    .sort()
    .map((camera) => ({ camera, stretches: joined(of(camera), bounds) }))
    .filter(({ stretches }) => stretches.length);
}

export function stretchAt({ stretches }: Track, time: number): Stretch | undefined {
  return stretches.findLast(({ start, end }) => start <= time && time <= end);
}

/** Where in its file to seek for an instant. */
export function positionOf({ shift, lastInFile }: Stretch, time: number): number {
  return Math.min(time + shift, lastInFile) + NUDGE_S;
}

/** The unbroken spans of footage. Approximate ones stand apart. */
export function marksOf({ stretches }: Track): { span: Span; clips: Clip[] }[] {
  const marks: { span: Span; clips: Clip[] }[] = [];
  for (const { start, end, clip } of stretches) {
    const last = marks.at(-1);
    if (last?.span[1] === start && !last.clips[0]?.approximate === !clip.approximate) {
      last.span[1] = end;
      if (!last.clips.includes(clip)) last.clips.push(clip);
    } else marks.push({ span: [start, end], clips: [clip] });
  }
  return marks;
}

/** The instant of the frame after, or before, the one that is shown. `frames` are seconds of the file. */
export function stepped(time: number, way: 1 | -1, stretch?: Stretch, frames: number[] = []): number {
  const times = frames.flatMap((frame) => {
    const piece = stretch?.clip.pieces.findLast(({ file_s }) => file_s <= frame + NUDGE_S);
    return piece ? piece.start_s + Math.max(0, frame - piece.file_s) : [];
  });
  const shown = times.findLastIndex((at) => at <= time + NUDGE_S);
  const next = way > 0 ? times[shown + 1] : times.findLast((at) => at < (times[shown] ?? time) - NUDGE_S);
  return next ?? time + way * SOME_FRAME_S;
}

/** Where the playhead starts: in the first firing that was filmed, or else with the first footage. */
export function opening(all: Track[], { firings }: Pick<RunInfo, "firings">): [Track, number] | undefined {
  const own = all.filter(({ stretches }) => stretches.some(({ clip }) => !clip.foreign));
  const tracks = own.length ? own : all;
  const middles = firings.map(({ t0_s, end_s }) => (t0_s + end_s) / 2);
  const starts = tracks.flatMap(({ stretches }) => stretches[0]?.start ?? []).sort((a, b) => a - b);
  for (const time of [...middles, ...starts]) {
    const track = tracks.find((each) => stretchAt(each, time));
    if (track) return [track, time];
  }
}

/** A zoomed plot's span once it has caught up with the playhead, or null if it need not move. */
export function followed([from, to]: Span, time: number): Span | null {
  const length = to - from;
  return time < from || time > to - length / 4 ? [time - length / 4, time + (length * 3) / 4] : null;
}
