/** Above the plots: the chosen cameras, and the controls of the playhead. */

import { useEffect, useEffectEvent, useState } from "react";
import { useStore } from "../../live/store";
import type { Ruler } from "../Canvas";
import { formatTime } from "../text";
import type { Footage } from "../types";
import { MAX_CAMERAS, type Span } from "../view";
import { Picture } from "./Picture";
import type { Player } from "./player";
import { followed } from "./tracks";
import type { Video } from "./useVideo";

export function Skipped({ files }: { files: Footage["skipped"] }) {
  if (!files.length) return null;
  return (
    <details className="skipped">
      <summary className="caution">Video files skipped: {files.length}</summary>
      {files.map(({ file, reason }) => (
        <p key={file}>{`${file}: ${reason}`}</p>
      ))}
    </details>
  );
}

/** Keys are taken only among the plots, so that Space still presses Abort when that has the focus. */
function useKeys(player: Player, toggle: () => void): void {
  const press = useEffectEvent((event: KeyboardEvent) => {
    const target = event.target as HTMLElement;
    const isOurs = target === document.body || target.closest(".run-plots");
    if (!isOurs || target.closest("input, select, summary, .cursor")) return;
    if (event.ctrlKey || event.altKey || event.metaKey) return;
    if (event.key === "ArrowLeft") void player.step(-1);
    else if (event.key === "ArrowRight") void player.step(1);
    else if (event.key !== " ") return;
    else if (!event.repeat) toggle();
    event.preventDefault();
  });
  useEffect(() => {
    const rest = () => player.pause(); // a hidden page is given no frames to keep time by
    addEventListener("keydown", press);
    document.addEventListener("visibilitychange", rest);
    return () => {
      removeEventListener("keydown", press);
      document.removeEventListener("visibilitychange", rest);
      rest();
    };
  }, [player]);
}

function Time({ player, t0 }: { player: Player; t0: number | null }) {
  return <b className="time">{formatTime(useStore(player.time), t0)}</b>;
}

interface Props {
  video: Video;
  ruler: Ruler;
  bounds: Span;
  scroll: (span: Span) => void;
}

export function VideoPanel({ video: { player, tracks, shown, show }, ruler, bounds, scroll }: Props) {
  const playing = useStore(player.playing);
  const [isLarge, setLarge] = useState(false);
  const [from, to] = ruler.span;
  const toggle = () => {
    if (playing) return player.pause();
    if (player.time.value < from || player.time.value > to) player.seek(from);
    player.play();
  };
  useKeys(player, toggle);
  useEffect(() => {
    const aborts = new BroadcastChannel("abort"); // pressed in any window
    aborts.onmessage = () => player.makeWay();
    return () => aborts.close();
  }, [player]);

  const follow = useEffectEvent(() => {
    const time = player.time.value;
    const needsTo = time < from || (player.playing.value ? to < bounds[1] : time > to);
    const span = needsTo && followed(ruler.span, time);
    if (span) scroll(span);
  });
  useEffect(() => {
    const leave = player.time.subscribe(follow);
    return () => void leave();
  }, [player]);

  return (
    <section className={isLarge ? "video large" : "video"} aria-label="Video">
      <div className="pictures">
        {shown.map((track) => (
          <Picture key={track.camera} player={player} track={track} />
        ))}
      </div>
      <div className="controls">
        <fieldset aria-label="Playback">
          <button
            type="button"
            aria-label="Previous frame"
            title="Previous frame (←)"
            onClick={() => player.step(-1)}
          >
            |&lt;
          </button>
          <button type="button" className="play filled" title="Space" onClick={toggle}>
            {playing ? "Pause" : "Play"}
          </button>
          <button type="button" aria-label="Next frame" title="Next frame (→)" onClick={() => player.step(1)}>
            &gt;|
          </button>
          <Time player={player} t0={ruler.t0} />
        </fieldset>
        <fieldset aria-label="Cameras">
          <span className="label dim">Cameras</span>
          {tracks.map((track) => {
            const isShown = shown.includes(track);
            const isFull = !isShown && shown.length >= MAX_CAMERAS;
            return (
              <button
                key={track.camera}
                type="button"
                aria-pressed={isShown}
                disabled={isFull}
                title={isFull ? `At most ${MAX_CAMERAS} at once` : undefined}
                onClick={() => show(isShown ? shown.filter((other) => other !== track) : [...shown, track])}
              >
                {track.camera}
              </button>
            );
          })}
        </fieldset>
        {shown.length > 0 && (
          <button type="button" className="larger" aria-pressed={isLarge} onClick={() => setLarge(!isLarge)}>
            Larger
          </button>
        )}
      </div>
    </section>
  );
}
