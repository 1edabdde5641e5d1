/** The rows on their one time axis, and what the pointer does on them. */

import {
  type PointerEvent,
  type ReactNode,
  type Ref,
  useEffect,
  useEffectEvent,
  useRef,
  useState,
} from "react";
import { TAGS_PX } from "../ui/plot";
import type { Ruler } from "./Canvas";
import { formatLength, formatTime } from "./text";
import { Playhead } from "./video/Playhead";
import type { Player } from "./video/player";
import { panned, type Span, zoomed } from "./view";

const CURSORS = ["C1", "C2"]; // letters are for runs
const LEAST_DRAG_PX = 6;
const WHEEL_LINE_PX = 33;
const WHEEL_DOUBLING_PX = 300;

interface Props {
  ref: Ref<HTMLDivElement>;
  ruler: Ruler;
  cursors: Span | null;
  onZoom: (span: Span | null) => void;
  onWheel: (change: (span: Span) => Span) => void;
  onCursors: (cursors: Span) => void;
  player: Player | null;
  children: (hover: number | null) => ReactNode;
}

export function Stack({ ref, ruler, cursors, onZoom, onWheel, onCursors, player, children }: Props) {
  const area = useRef<HTMLDivElement>(null);
  const [hover, setHover] = useState<number | null>(null);
  const [drag, setDrag] = useState<{ from: number; to: number; cursor: number | null } | null>(null);
  const [from, to] = ruler.span;

  const box = () => (area.current as HTMLElement).getBoundingClientRect();
  const shareAt = ({ clientX }: { clientX: number }) => (clientX - box().left) / box().width;
  const isOver = (event: { clientX: number }) => shareAt(event) >= 0 && shareAt(event) <= 1;
  const timeAt = (event: { clientX: number }) =>
    from + (to - from) * Math.min(1, Math.max(0, shareAt(event)));
  const percent = (seconds: number) => `${((seconds - from) / (to - from)) * 100}%`;
  const moved = (cursor: number, time: number) => cursors?.with(cursor, time) as Span;

  const wheel = useEffectEvent((event: WheelEvent) => {
    if (!isOver(event)) return;
    event.preventDefault();
    const [x, y] = [event.deltaX, event.deltaY].map((d) => d * (event.deltaMode ? WHEEL_LINE_PX : 1)) as Span;
    const [share, width] = [shareAt(event), box().width];
    if (event.shiftKey || Math.abs(x) > Math.abs(y)) onWheel((span) => panned(span, (x || y) / width));
    else onWheel(([a, b]) => zoomed([a, b], 2 ** (y / WHEEL_DOUBLING_PX), a + (b - a) * share));
  });
  useEffect(() => {
    const stack = area.current?.parentElement;
    stack?.addEventListener("wheel", wheel, { passive: false }); // React's own listener cannot stop the scrolling
    return () => stack?.removeEventListener("wheel", wheel);
  }, []);

  const press = (event: PointerEvent) => {
    const { cursor } = (event.target as HTMLElement).dataset;
    if (event.button || !(cursor || isOver(event))) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    setDrag({ from: timeAt(event), to: timeAt(event), cursor: cursor ? Number(cursor) : null });
  };
  const move = (event: PointerEvent) => {
    setHover(isOver(event) ? timeAt(event) : null);
    if (drag) setDrag({ ...drag, to: timeAt(event) });
  };
  const release = (event: PointerEvent) => {
    setDrag(null);
    if (!drag) return;
    const end = timeAt(event);
    if (drag.cursor !== null) {
      if (end !== drag.from) onCursors(moved(drag.cursor, end));
    } else if ((Math.abs(end - drag.from) / (to - from)) * box().width >= LEAST_DRAG_PX) {
      onZoom([Math.min(drag.from, end), Math.max(drag.from, end)]);
    } else player?.seek(end);
  };

  const band = drag?.cursor === null && drag.from !== drag.to && [drag.from, drag.to].sort((a, b) => a - b);
  const placed = drag && drag.cursor !== null ? moved(drag.cursor, drag.to) : cursors;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the buttons above it do the same from a keyboard
    <div
      className="stack"
      ref={ref}
      onPointerDown={press}
      onPointerMove={move}
      onPointerUp={release}
      onPointerCancel={() => setDrag(null)}
      onPointerLeave={() => setHover(null)}
      onDoubleClick={(event) => isOver(event) && onZoom(null)}
    >
      {children(hover)}
      <div className="area" ref={area} style={{ marginLeft: ruler.axisPx, marginRight: TAGS_PX }}>
        {hover !== null && <i className="hair" style={{ left: percent(hover) }} />}
        {band && (
          <div
            className="band"
            style={{ left: percent(band[0] as number), width: percent(from + Math.abs(drag.to - drag.from)) }}
          >
            <output className="filled" aria-label="Dragged span">
              {formatLength(Math.abs(drag.to - drag.from))}
            </output>
          </div>
        )}
        {player && <Playhead player={player} ruler={ruler} timeAt={timeAt} />}
        {placed?.map(
          (time, cursor) =>
            time >= from &&
            time <= to && (
              <div
                key={CURSORS[cursor]}
                className="cursor"
                data-cursor={cursor}
                style={{ left: percent(time) }}
                role="slider"
                tabIndex={0}
                aria-label={`Cursor ${CURSORS[cursor]}`}
                aria-valuenow={time}
                aria-valuemin={from}
                aria-valuemax={to}
                aria-valuetext={formatTime(time, ruler.t0)}
                onKeyDown={({ key }) => {
                  const step = ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0) * ((to - from) / 500);
                  if (step) onCursors(moved(cursor, Math.min(to, Math.max(from, time + step))));
                }}
              >
                <b className="filled" data-cursor={cursor}>
                  {CURSORS[cursor]}
                </b>
              </div>
            ),
        )}
      </div>
    </div>
  );
}
