/** A run's footage and its player, kept in agreement with the page's address. */

import { useEffect, useEffectEvent, useLayoutEffect, useMemo, useRef, useState } from "react";
import { t0Of } from "../layers";
import { runUrl, send, useLoaded } from "../requests";
import type { Footage, RunInfo } from "../types";
import { type TabProps, toMicrosecond } from "../view";
import { clipUrl } from "./clips";
import { type FramesOf, Player } from "./player";
import { opening, type Track, tracksOf } from "./tracks";

const REST_MS = 400;
const LOOK_AGAIN_MS = 5000;
const MAX_LOOKS = 24;
const FRAMES_GOOD_S = 1.5; // half of what the server gives on each side

export interface Video {
  player: Player;
  tracks: Track[];
  shown: Track[];
  show: (tracks: Track[]) => void;
}

function rememberingFrames(): FramesOf {
  let last = { url: "", around: 0, frames: [] as number[] };
  return async (clip, around) => {
    const url = clipUrl(clip, "/frames");
    if (url !== last.url || Math.abs(around - last.around) > FRAMES_GOOD_S) {
      last = { url, around, frames: await send(`${url}?around=${around.toFixed(3)}`) };
    }
    return last.frames;
  };
}

/** A live run's last burn is saved a little after it ends, so for a while that is looked for. */
function useFootage(info: RunInfo) {
  const [looks, setLooks] = useState(0);
  const footage = useLoaded(`${looks}`, (get) => get<Footage>(runUrl(info.entry.id, "/video")));
  const endS = info.entry.status === "live" ? info.firings.at(-1)?.end_s : undefined;
  const isAwaited =
    endS !== undefined &&
    !footage.loading &&
    !footage.value?.clips.some(({ pieces }) => pieces.some(({ end_s }) => end_s >= endS));
  useEffect(() => {
    const timer = isAwaited && looks < MAX_LOOKS ? setTimeout(setLooks, LOOK_AGAIN_MS, looks + 1) : undefined;
    return () => clearTimeout(timer);
  }, [isAwaited, looks]);
  return footage;
}

/** The playhead goes where the address says, or to a firing that is chosen. Once it rests, the address follows. */
function usePlayhead(player: Player, opensAt: number | undefined, { info, view, change }: TabProps): void {
  const written = useRef<number>(null);
  const placed = useRef(false);
  const t0 = t0Of(info, view.firing);
  const place = useEffectEvent((time: number | null | undefined) => {
    if (time == null || opensAt === undefined) return;
    placed.current = true;
    player.seek(time);
  });
  const write = useEffectEvent(() => {
    if (player.playing.value) return;
    written.current = toMicrosecond(player.time.value);
    change({ playhead: written.current });
  });
  const open = useEffectEvent(() => placed.current || place(view.playhead ?? t0 ?? opensAt));

  useLayoutEffect(() => {
    player.bounds = [info.start_s, info.end_s];
  }, [player, info]);
  useLayoutEffect(() => void open(), [opensAt]);
  useLayoutEffect(() => place(t0), [t0]);
  useLayoutEffect(() => {
    if (view.playhead !== written.current) place(view.playhead);
    written.current = null;
  }, [view.playhead]);
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout>;
    const wait = () => {
      clearTimeout(timer);
      timer = setTimeout(write, REST_MS);
    };
    const leave = [player.time.subscribe(wait), player.playing.subscribe(wait)];
    return () => {
      for (const each of leave) each();
      clearTimeout(timer);
    };
  }, [player]);
}

export function useVideo(props: TabProps) {
  const { info, view, change } = props;
  const { value, problem } = useFootage(info);
  const [player] = useState(() => new Player(rememberingFrames()));
  const tracks = useMemo(() => tracksOf(value?.clips ?? [], [info.start_s, info.end_s]), [value, info]);
  const [first, opensAt] = useMemo(() => opening(tracks, info), [tracks, info]) ?? [];
  usePlayhead(player, opensAt, props);
  const video: Video | undefined = first && {
    player,
    tracks,
    shown: view.cameras?.flatMap((name) => tracks.filter(({ camera }) => camera === name)) ?? [first],
    show: (chosen) => change({ cameras: chosen.map(({ camera }) => camera) }),
  };
  return { video, skipped: value?.skipped ?? [], problem };
}
