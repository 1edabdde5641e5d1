import { memo } from "react";
import type { Stand } from "../api/types";
import { events, type NumberedLine } from "../live/connection";
import { useStore } from "../live/store";
import { formatClock } from "../model/format";

const TONES = { info: "", warning: "caution", alarm: "danger" };

const Line = memo(({ line, utcOffsetMs }: { line: NumberedLine; utcOffsetMs: number }) => (
  <li className={TONES[line.level]}>
    <time className="dim">{formatClock(line.time_ns, utcOffsetMs)}</time>
    <span className="label">{line.level === "info" ? line.kind : line.level}</span>
    <span>{line.text}</span>
  </li>
));

/** Newest first. */
export const Events = memo(({ stand }: { stand: Stand }) => (
  <ol className="events">
    {useStore(events)
      .toReversed()
      .map((line) => (
        <Line key={line.number} line={line} utcOffsetMs={stand.utc_offset_ms} />
      ))}
  </ol>
));
