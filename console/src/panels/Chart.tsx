/** The chart of live channels that every page uses. */

import { type PointerEvent, useEffect, useEffectEvent, useRef, useState } from "react";
import type { Reading } from "../api/types";
import { marks, now, serverNowMs, traces } from "../live/connection";
import { hidden, toggleTraces } from "../live/hidden";
import { useStore } from "../live/store";
import { NO_DATA, type Shown } from "../model/bars";
import { netOf } from "../model/charts";
import { PALETTE } from "../model/color";
import { formatValue } from "../model/format";
import type { Mark } from "../model/marks";
import { axisRange, emptyTrace, envelope, extentOf, type Trace, valueAt } from "../model/trace";
import { animate, LivePlot, type Ruler } from "../ui/livePlot";
import { Readout } from "./Readout";
import "./Chart.css";

const LEGEND_ROW_PX = 18;
const STEP_PX = 1.5; // a chart is drawn when it has moved so far
const LONGEST_REST_MS = 100; // between two drawings, however slowly the chart moves
const CROWD = 64; // a chart of more lines takes so long to draw that it rests longer
const CROWDED_REST_MS = 250;
const FRESH_MS = 1000; // for a channel that has no reading in the status

export interface Line {
  channel: string;
  label: string;
  unit: string;
  color?: string;
}

/** A copy of the past, shown in place of the live traces. */
export interface Held {
  caption: string;
  traces: ReadonlyMap<string, Trace>;
  marks: Mark[];
  readings: Reading[];
  endMs: number;
  ruler: Ruler;
  cursorMs: number | null;
  onCursor?: (timeMs: number) => void;
}

interface Props {
  title: string;
  lines: Line[]; // all of one unit
  spanMs: number;
  held?: Held | null;
  namesMarks?: boolean; // the first of a stack, which also always has the times
}

const ago = (seconds: number) => (seconds ? `${seconds} s` : "now");

/** Where the status has a reading, its marks and its tare apply to the trace too. */
function shownOf(channel: string, reading: Reading | undefined, held: Held | null | undefined): Shown {
  const { status } = now.value;
  if (!held && (reading || !status)) return reading ?? NO_DATA;
  const trace = (held?.traces ?? traces).get(channel) ?? emptyTrace();
  const value = held?.cursorMs
    ? valueAt(trace, held.cursorMs, 0)
    : valueAt(trace, held?.endMs ?? serverNowMs(), FRESH_MS + (reading?.age_ms ?? 0));
  return { calibrated: reading?.calibrated ?? true, tare: reading?.tare ?? null, value, problem: "no data" };
}

export function Chart({ title, lines, spanMs, held, namesMarks = true }: Props) {
  const { status, last } = useStore(now);
  const off = useStore(hidden);
  const [peak, setPeak] = useState("");
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<LivePlot>(null);
  const unit = lines[0]?.unit ?? "";
  const colors = lines.map(({ color }, index) => color ?? (PALETTE[index % PALETTE.length] as string));
  const named = (readings: Reading[] | undefined, name: string) => readings?.find((r) => r.name === name);

  const draw = useEffectEvent((on: LivePlot) => {
    const endMs = held?.endMs ?? serverNowMs();
    const tares = lines.map(({ channel }) => named(held?.readings ?? last?.readings, channel)?.tare);
    const drawn = lines.map(({ channel }, index) => {
      const trace = off.has(channel) ? undefined : (held?.traces ?? traces).get(channel);
      const thinned = envelope(trace ?? emptyTrace(), endMs - spanMs, endMs, (2 * spanMs) / on.widthPx);
      return netOf(thinned, tares[index]);
    });
    const extent = extentOf(drawn);
    const net = extent && tares[extent.highest] != null ? ", net" : "";
    setPeak(extent ? `Peak ${formatValue(extent.high, unit)}, ${lines[extent.highest]?.label}${net}` : "");
    on.draw({
      traces: drawn,
      marks: (held?.marks ?? marks.value).map((mark) => (namesMarks ? mark : { ...mark, label: "" })),
      endMs,
      spanMs,
      range: axisRange(extent, unit),
      ruler: held?.ruler ?? { zeroMs: endMs, label: ago },
      cursorMs: held?.cursorMs ?? null,
    });
  });
  const restMs = useEffectEvent((on: LivePlot) =>
    lines.length > CROWD
      ? CROWDED_REST_MS
      : Math.min(LONGEST_REST_MS, held ? Infinity : (STEP_PX * spanMs) / on.widthPx),
  );

  const palette = colors.join(" ");
  useEffect(() => {
    const made = new LivePlot(host.current as HTMLElement, palette.split(" "), namesMarks);
    plot.current = made;
    const stop = animate(
      () => draw(made),
      () => restMs(made),
    );
    return () => {
      stop();
      made.destroy();
    };
  }, [palette, namesMarks]);

  const point = ({ clientX }: PointerEvent) => plot.current && held?.onCursor?.(plot.current.timeAt(clientX));

  return (
    <figure
      className={held ? "chart held" : "chart"}
      aria-label={`Chart of ${title}`}
      style={{
        flexGrow: Math.max(3, lines.length + 1),
        flexBasis: lines.length * LEGEND_ROW_PX,
        flexShrink: 0,
      }}
    >
      <figcaption>
        <b>{unit}</b>
        {held && <b className="filled caution">{held.caption}</b>}
        <span className="dim">{peak}</span>
      </figcaption>
      <div className="plot" ref={host} onPointerMove={point} onPointerDown={point} />
      <ul className="legend">
        {lines.map(({ channel, label }, index) => (
          <li key={channel}>
            <button
              type="button"
              title="Show or hide this trace"
              aria-pressed={!off.has(channel)}
              onClick={() => toggleTraces([channel])}
            >
              <span className="name" style={{ color: colors[index] }}>
                <span className="number">{index + 1}</span> {label}
              </span>
              <Readout
                reading={shownOf(channel, named(held?.readings ?? status?.readings, channel), held)}
                unit={unit}
              />
            </button>
          </li>
        ))}
      </ul>
    </figure>
  );
}
