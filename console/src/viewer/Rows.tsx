/** The rows of the stack, each with its key beside it. */

import { useMemo } from "react";
import { formatClock } from "../model/format";
import { extentOf } from "../model/trace";
import { Canvas, type Ruler } from "./Canvas";
import { CLOCKS, type Line, lettered, namesOf, stepName, valueAt } from "./layers";
import { axisScene, chartScene, laneScene } from "./scenes";
import { formatFigure, formatTime } from "./text";
import type { RunLine } from "./types";

interface RowProps {
  ruler: Ruler;
  hover: number | null;
  hardware: boolean;
}

export function LineName({ line, hardware }: { line: Line; hardware: boolean }) {
  const { layer, channel, color } = line;
  const [name, other] = namesOf(channel, layer.info, hardware);
  return (
    <span className="line-name" title={other} style={{ color }}>
      {lettered(layer, name)}
    </span>
  );
}

function ClockMark({ line: { layer, channel } }: { line: Line }) {
  const [word, clock] = CLOCKS[channel.clock] ?? [];
  if (!word || !layer.info.entry.source) return null;
  return (
    <abbr className="dim" title={`Timed by ${clock}`}>
      {word}
    </abbr>
  );
}

export function Lane({ line, ruler, hover, hardware }: RowProps & { line: Line }) {
  const value = hover === null ? null : valueAt(line, hover);
  return (
    <figure className="lane" aria-label={`Steps of ${line.channel.name}`}>
      <Canvas ruler={ruler} scene={useMemo(() => laneScene(line), [line])} />
      <figcaption>
        <LineName line={line} hardware={hardware} />
        <ClockMark line={line} />
        {value !== null && <span className="figure">{stepName(line, value)}</span>}
      </figcaption>
    </figure>
  );
}

interface ChartProps extends RowProps {
  unit: string;
  lines: Line[];
  isZoomed: boolean;
}

export function Chart({ unit, lines, isZoomed, ruler, hover, hardware }: ChartProps) {
  const extents = useMemo(() => lines.map(({ trace }) => extentOf([trace])), [lines]);
  const largest = Math.max(...extents.map((extent) => (extent ? Math.max(-extent.low, extent.high) : 0)));
  return (
    <figure className="curves" aria-label={`Chart of ${unit}`} style={{ flexGrow: 3 + lines.length }}>
      <Canvas
        ruler={ruler}
        scene={useMemo(() => chartScene(lines, unit, isZoomed), [lines, unit, isZoomed])}
      />
      <figcaption>
        <p>
          <b>{unit}</b>
          <span className="figure dim">{hover === null ? "peak in view" : "at the pointer"}</span>
        </p>
        <ul>
          {lines.map((line, i) => (
            <li key={line.key}>
              <span style={{ color: line.color }}>{i + 1}</span>
              <LineName line={line} hardware={hardware} />
              <ClockMark line={line} />
              {!line.channel.calibrated && (
                <abbr className="caution" title="uncalibrated for some or all of the run">
                  uncal
                </abbr>
              )}
              <span className="figure">
                {formatFigure(hover === null ? extents[i]?.high : valueAt(line, hover), largest)}
              </span>
            </li>
          ))}
        </ul>
      </figcaption>
    </figure>
  );
}

interface AxisProps extends Omit<RowProps, "hardware"> {
  events: RunLine[];
  startedUtcMs: number;
  arrival: boolean;
}

export function TimeAxis({ events, startedUtcMs, arrival, ruler, hover }: AxisProps) {
  const reach = (ruler.span[1] - ruler.span[0]) / 200;
  const near = hover === null ? [] : events.filter(({ time_s }) => Math.abs(time_s - hover) < reach);
  const tooltip = near.slice(0, 12).map(({ time_s, text }) => `${formatTime(time_s, ruler.t0)} ${text}`);
  return (
    <figure className="time-axis" aria-label="Time axis" title={tooltip.join("\n")}>
      <Canvas ruler={ruler} scene={useMemo(() => axisScene(events), [events])} />
      <figcaption>
        <p>
          <span className="dim">Events</span>
        </p>
        <p>
          {hover === null ? (
            <span className="dim">{`${arrival ? "Arrival" : "Sample"} time from ${ruler.t0 === null ? "the start" : "T-0"}`}</span>
          ) : (
            <>
              <span>{formatTime(hover, ruler.t0)}</span>
              <span className="figure dim">{formatClock(hover * 1e9, startedUtcMs)}</span>
            </>
          )}
        </p>
      </figcaption>
    </figure>
  );
}
