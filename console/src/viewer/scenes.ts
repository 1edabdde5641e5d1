/** What each kind of row paints. */

import uPlot from "uplot";
import { axisRange, extentOf, type Trace } from "../model/trace";
import { drawTags, pathOf } from "../ui/plot";
import { type Ruler, type Scene, xOf } from "./Canvas";
import { type Line, stepName } from "./layers";
import type { RunLine } from "./types";

const INKS = { text: "#f2f2f2", dim: "#a6a6a6", danger: "#ff7066", caution: "#ffb829" };
const LEVEL_INKS = { info: INKS.dim, warning: INKS.caution, alarm: INKS.danger };
const LEAST_LETTERS = 4;
const MOST_DOTS = 50;

/** Writes as much of a text as fits, if that is enough to read. Returns its width. */
function write(ctx: CanvasRenderingContext2D, text: string, x: number, y: number, room: number): number {
  const letterPx = ctx.measureText("0").width;
  const letters = Math.floor(room / letterPx);
  if (letters < Math.min(text.length, LEAST_LETTERS)) return 0;
  const shown = text.length > letters ? `${text.slice(0, letters - 1)}…` : text;
  ctx.fillText(shown, x, y);
  return shown.length * letterPx;
}

/** Where samples are few, it matters which points of the line were measured. */
function markSamples(plot: uPlot, ruler: Ruler, { timesMs, values }: Trace, color: string): void {
  const size = 4 * uPlot.pxRatio;
  plot.ctx.fillStyle = color;
  values.forEach((value, i) => {
    if (value === null) return;
    const [x, y] = [xOf(plot, ruler, (timesMs[i] as number) / 1000), plot.valToPos(value, "y", true)];
    plot.ctx.fillRect(x - size / 2, y - size / 2, size, size);
  });
}

/** Until it is zoomed, a chart keeps the console's least range, so that noise at rest does not fill it. */
export function chartScene(lines: Line[], unit: string, isZoomed: boolean): Scene {
  const traces = lines.map(({ drawn }) => drawn);
  const extent = extentOf(traces);
  // Finer than this, the ticks would have more figures than the axis has room for.
  const least = Math.abs(extent?.high ?? 0) * 1e-4;
  const margin = isZoomed && extent ? Math.max((extent.high - extent.low) * 0.05, least) : 0;
  const paint = (plot: uPlot, ruler: Ruler) => {
    // A wider line of noise takes many times as long to paint, and a click on Abort would wait for it.
    Object.assign(plot.ctx, { lineCap: "round", lineJoin: "bevel", lineWidth: uPlot.pxRatio });
    for (const { trace, drawn, color, layer } of lines.toReversed()) {
      plot.ctx.strokeStyle = color;
      plot.ctx.setLineDash(layer.dashes.map((length) => length * uPlot.pxRatio));
      plot.ctx.stroke(pathOf(plot, drawn, (ruler.t0 ?? 0) * 1000));
      if (trace.values.length <= MOST_DOTS) markSamples(plot, ruler, trace, color);
    }
    const colors = lines.map(({ color }) => color);
    drawTags(plot, traces, colors);
  };
  return {
    range: extent && margin ? [extent.low - margin, extent.high + margin] : axisRange(extent, unit),
    paint,
  };
}

/** A valve is a step up while it is open. Any other value is a box. Each has its name. */
export function laneScene(line: Line): Scene {
  const { trace, channel, layer } = line;
  const paint = (plot: uPlot, ruler: Ruler) => {
    const { ctx, bbox } = plot;
    const px = uPlot.pxRatio;
    const [top, height] = [3 * px, bbox.height - 6 * px];
    const endS = Math.min(ruler.span[1], layer.info.end_s + layer.shiftS);
    const edges = [...trace.timesMs.map((ms) => ms / 1000), endS].map((seconds) =>
      Math.round(xOf(plot, ruler, Math.max(seconds, ruler.span[0]))),
    );
    ctx.fillStyle = INKS.dim;
    write(
      ctx,
      "UNKNOWN",
      bbox.left + 4 * px,
      bbox.height / 2 + px,
      (edges[0] as number) - bbox.left - 6 * px,
    );
    let first = 0;
    trace.values.forEach((value, i) => {
      if (value === trace.values[i + 1]) return;
      const [left, width] = [edges[first] as number, (edges[i + 1] as number) - (edges[first] as number)];
      first = i + 1;
      if (value === null || width < 0) return;
      const isLow = channel.kind === "valve" && !value;
      const state = channel.kind === "state" && layer.info.states.find(({ id }) => id === value);
      const ink = isLow ? INKS.dim : state && (state.is_abort || state.is_burn) ? INKS.danger : INKS.text;
      ctx.fillStyle = "#000";
      ctx.fillRect(left, top, width, height);
      ctx.fillStyle = ink;
      if (left > bbox.left + px) ctx.fillRect(left, top, px, height);
      if (!isLow) ctx.fillRect(left, top, width, px);
      if (isLow || channel.kind !== "valve") ctx.fillRect(left, top + height - px, width, px);
      write(ctx, stepName(line, value).toUpperCase(), left + 4 * px, bbox.height / 2 + px, width - 6 * px);
    });
  };
  return { paint };
}

function weightOf({ kind, level, text }: RunLine): number {
  if (level === "alarm") return /^(.: )?abort/.test(text) ? 4 : 3;
  return kind === "note" ? 2 : level === "warning" ? 1 : 0;
}

/** The time axis, with a tick for each event. Aborts, alarms, notes and warnings get words, in that order. */
export function axisScene(events: RunLine[]): Scene {
  const paint = (plot: uPlot, ruler: Ruler) => {
    const { ctx, bbox } = plot;
    const px = uPlot.pxRatio;
    const taken: [number, number][] = [];
    for (const event of events.toSorted((a, b) => weightOf(a) - weightOf(b))) {
      ctx.fillStyle = event.kind === "note" ? INKS.text : LEVEL_INKS[event.level];
      const height = (weightOf(event) ? 11 : 6) * px;
      ctx.fillRect(Math.round(xOf(plot, ruler, event.time_s)), bbox.height - height, px, height);
    }
    for (const event of events.filter(weightOf).sort((a, b) => weightOf(b) - weightOf(a))) {
      const x = xOf(plot, ruler, event.time_s);
      if (taken.some(([left, right]) => left <= x && x < right)) continue;
      const next = Math.min(ctx.canvas.width, ...taken.map(([left]) => left).filter((left) => left > x));
      ctx.fillStyle = event.kind === "note" ? INKS.text : LEVEL_INKS[event.level];
      const width = write(ctx, event.text, x, 11 * px, Math.min(next - x - 8 * px, 360 * px));
      if (width) taken.push([x, x + width + 8 * px]);
    }
  };
  return { hasTimes: true, paint };
}
