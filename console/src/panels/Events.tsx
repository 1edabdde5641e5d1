import { memo, useState } from "react";
import type { Stand } from "../api/types";
import { events, type NumberedLine } from "../live/connection";
import { useStore } from "../live/store";
import { formatClock } from "../model/format";
import { matches } from "../model/search";

const TONES = { info: "", warning: "caution", alarm: "danger" };

const Line = memo(({ line, utcOffsetMs }: { line: NumberedLine; utcOffsetMs: number }) => (
  <li className={TONES[line.level]}>
    <time className="dim">{formatClock(line.time_ns, utcOffsetMs)}</time>
    <span className="label">{line.level === "info" ? line.kind : line.level}</span>
    <span>{line.text}</span>
  </li>
));

const KINDS: Record<string, (line: NumberedLine) => boolean> = {
  Everything: () => true,
  "Warnings and alarms": ({ level }) => level !== "info",
  "States and commands": ({ kind }) => ["state", "command", "control", "script"].includes(kind),
  Valves: ({ kind }) => kind === "valve",
  Notes: ({ kind }) => kind === "note",
};

/** Newest first. */
export const Events = memo(({ stand }: { stand: Stand }) => {
  const [[kind, words], setFilter] = useState(["Everything", ""]);
  const lines = useStore(events).filter(
    (line) => KINDS[kind]?.(line) && matches(words, line.kind, line.text),
  );
  return (
    <>
      <div className="event-tools">
        <select aria-label="Kind of event" value={kind} onChange={(e) => setFilter([e.target.value, words])}>
          {Object.keys(KINDS).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <input
          type="search"
          aria-label="Filter events"
          placeholder="Filter"
          value={words}
          onChange={(e) => setFilter([kind, e.target.value])}
        />
      </div>
      {!lines.length && <p className="empty dim">No recent event matches.</p>}
      <ol className="events">
        {lines.toReversed().map((line) => (
          <Line key={line.number} line={line} utcOffsetMs={stand.utc_offset_ms} />
        ))}
      </ol>
    </>
  );
});
