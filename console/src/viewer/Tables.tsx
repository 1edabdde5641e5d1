/** Below the plots: what lies between the cursors, and the events in view. */

import { useState } from "react";
import { matches } from "../model/search";
import { isDiscrete, keyOf, type Layer, type Line, queryOf } from "./layers";
import { damageOf } from "./loading";
import { Problem, Search } from "./parts";
import { LineName } from "./Rows";
import { runUrl, useLoaded } from "./requests";
import { formatFigure, formatLength, formatTime } from "./text";
import type { RunLine, Statistics } from "./types";
import type { Span, View } from "./view";

const MAX_EVENT_ROWS = 500;
const COLUMNS = ["At C1", "At C2", "C2 − C1", "Min", "Max", "Mean", "Std dev", "Samples", "Failed"];

function figuresOf(found: Statistics, isForwards: boolean, largest: number): string[] {
  const [a, b] = isForwards ? [found.first, found.last] : [found.last, found.first];
  const difference = a === null || b === null ? null : b - a;
  const figures = [a, b, difference, found.min, found.max, found.mean, found.std];
  return [...figures.map((figure) => formatFigure(figure, largest)), `${found.count}`, `${found.missing}`];
}

interface BetweenProps {
  layers: Layer[];
  lines: Line[];
  view: View;
  cursors: Span;
  t0: number | null;
}

export function Between({ layers, lines, view, cursors: [a, b], t0 }: BetweenProps) {
  const urls = layers.map((layer) => {
    const channels = layer.channels.filter((channel) => !isDiscrete(channel));
    const query = queryOf({ ...layer, channels }, [Math.min(a, b), Math.max(a, b)], view.arrival);
    return query && runUrl(layer.info.entry.id, `/statistics?${query}`);
  });
  const {
    value: answer,
    problem,
    loading,
  } = useLoaded(urls.join(), async (get) => {
    const answers = await Promise.all(urls.map((url) => (url ? get<Statistics[]>(url) : [])));
    const found = layers.flatMap(
      (layer, i) => answers[i]?.map((s) => [keyOf(layer, s.channel), s] as const) ?? [],
    );
    return { byKey: new Map(found), damage: damageOf(layers, answers) };
  });
  const value = answer?.byKey;
  const largestOf = (unit: string) => {
    const found = lines.filter(({ channel }) => channel.unit === unit).map(({ key }) => value?.get(key));
    return Math.max(...found.flatMap((each) => [-(each?.min ?? 0), each?.max ?? 0]));
  };
  return (
    <section className="between" aria-label="Between the cursors" aria-busy={loading}>
      <Problem>{problem}</Problem>
      <Problem>
        {answer?.damage.length ? `These figures may lack samples: ${answer.damage.join("; ")}` : null}
      </Problem>
      <table className={loading ? "dim" : undefined}>
        <thead>
          <tr>
            <td>{`C1 ${formatTime(a, t0)}, C2 ${formatTime(b, t0)}: ${formatLength(b - a)}`}</td>
            {COLUMNS.map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {lines.map((line) => {
            const found = value?.get(line.key);
            const figures = found ? figuresOf(found, a <= b, largestOf(line.channel.unit)) : [];
            return (
              <tr key={line.key}>
                <th>
                  <LineName line={line} hardware={view.hardware} />{" "}
                  <span className="dim">{line.channel.unit}</span>
                </th>
                {COLUMNS.map((name, i) => (
                  <td key={name}>{value && (figures[i] ?? "none")}</td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
    </section>
  );
}

interface EventsProps {
  events: RunLine[];
  t0: number | null;
  zoom: (span: Span) => void;
}

export function EventList({ events, t0, zoom }: EventsProps) {
  const [open, setOpen] = useState(false);
  const [search, setSearch] = useState("");
  const tones = { info: "dim", warning: "caution", alarm: "danger" };
  const shown = open ? events.filter(({ kind, level, text }) => matches(search, kind, level, text)) : [];
  return (
    <details className="event-list" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Events in view: {events.length}</summary>
      <Search label="Search events" value={search} onChange={setSearch} />
      <ol>
        {shown.slice(0, MAX_EVENT_ROWS).map(({ time_s, kind, level, text }, i) => (
          <li key={i}>
            <button type="button" title="Zoom to it" onClick={() => zoom([time_s - 1, time_s + 1])}>
              {formatTime(time_s, t0)}
            </button>
            <span className={tones[level]}>{level === "info" ? kind : level}</span>
            <span>{text}</span>
          </li>
        ))}
      </ol>
      {shown.length > MAX_EVENT_ROWS && (
        <p className="caution">{shown.length - MAX_EVENT_ROWS} more: zoom in, or search.</p>
      )}
    </details>
  );
}
