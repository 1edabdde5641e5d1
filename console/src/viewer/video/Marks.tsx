import { type MouseEvent, useMemo } from "react";
import { TAGS_PX } from "../../ui/plot";
import type { Ruler } from "../Canvas";
import { formatTime } from "../text";
import { MAX_CAMERAS, type Span } from "../view";
import { correctionsOf } from "./clips";
import { marksOf, type Track } from "./tracks";
import type { Video } from "./useVideo";

const MAX_EXPLAINED = 4;

/** The row of the stack that says where a camera has footage. */
export function Marks({ video, track, ruler }: { video: Video; track: Track; ruler: Ruler }) {
  const [from, to] = ruler.span;
  const isShown = video.shown.includes(track);
  const marks = useMemo(
    () =>
      marksOf(track).map(({ span, clips }) => ({
        span,
        isApproximate: !!clips[0]?.approximate,
        title: clips.slice(0, MAX_EXPLAINED).map(correctionsOf).join("\n\n"),
      })),
    [track],
  );
  const jump = ({ currentTarget, clientX, detail }: MouseEvent, [start, end]: Span) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const share = detail ? Math.min(0.999, Math.max(0, (clientX - left) / width)) : 0; // a key gives no place
    video.player.seek(start + (end - start) * share);
    if (!isShown) video.show([...video.shown.slice(0, MAX_CAMERAS - 1), track]);
  };
  return (
    <fieldset className="footage" aria-label={`Footage of ${track.camera}`}>
      <div style={{ marginLeft: ruler.axisPx, marginRight: TAGS_PX }}>
        {marks.map(({ span, isApproximate, title }) => {
          const [start, end] = [Math.max(from, span[0]), Math.min(to, span[1])];
          const times = span.map((time) => formatTime(time, ruler.t0)).join(" to ");
          return (
            start < end && (
              <button
                key={span[0]}
                type="button"
                className={isApproximate ? "mark caution" : "mark dim"}
                style={{
                  left: `${((start - from) / (to - from)) * 100}%`,
                  width: `${((end - start) / (to - from)) * 100}%`,
                }}
                aria-label={`${times}${isApproximate ? ", approximate" : ""}`}
                title={title}
                onPointerDown={(event) => event.stopPropagation()}
                onClick={(event) => jump(event, [start, end])}
              />
            )
          );
        })}
      </div>
      <p className={isShown ? "" : "dim"}>Video: {track.camera}</p>
    </fieldset>
  );
}
