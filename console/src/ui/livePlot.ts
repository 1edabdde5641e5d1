/** A uPlot chart of traces that each have their own times, made to be drawn many times a second. */

import uPlot from "uplot";
import type { Mark } from "../model/marks";
import { emptyTrace, type Trace } from "../model/trace";
import { AXIS, drawTags, keepFitted, pathOf, setFont, TAGS_PX } from "./plot";

const LABEL_COLOR = "#b4b4b4";
const MARK_ROWS = 3;
const MARK_ROW_PX = 15;
const SHORT_PX = 120; // a chart lower than this borrows the times of the one above
const MANY_TRACES = 8; // lines of one pixel are many times cheaper to draw
const SLOW_FRAME_MS = 50;
const LONGEST_YIELD_MS = 500;

/** Where times are counted from, and what an axis writes for so many seconds after it. */
export interface Ruler {
  zeroMs: number;
  label: (seconds: number) => string;
}

export interface Picture {
  traces: Trace[];
  marks: Mark[];
  endMs: number;
  spanMs: number;
  range: [number, number];
  ruler: Ruler;
  cursorMs: number | null;
}

/** Draws again and again, and returns how to stop. On a busy computer it yields to the status and to Abort. */
export function animate(draw: () => void, restMs: () => number): () => void {
  let [drawnMs, lastMs, yieldMs] = [-Infinity, 0, 0];
  let frame = requestAnimationFrame(function onFrame(timeMs) {
    frame = requestAnimationFrame(onFrame);
    if (drawnMs === lastMs) {
      const tookMs = timeMs - drawnMs;
      yieldMs = tookMs > SLOW_FRAME_MS ? Math.min(3 * tookMs, LONGEST_YIELD_MS) : 0;
    }
    lastMs = timeMs;
    if (timeMs - drawnMs < Math.max(restMs(), yieldMs)) return;
    drawnMs = timeMs;
    draw();
  });
  return () => cancelAnimationFrame(frame);
}

export class LivePlot {
  #plot: uPlot;
  readonly destroy: () => void;
  #picture: Picture = {
    traces: [],
    marks: [],
    endMs: 0,
    spanMs: 1000,
    range: [0, 1],
    ruler: { zeroMs: 0, label: () => "" },
    cursorMs: null,
  };

  constructor(
    host: HTMLElement,
    readonly colors: string[],
    isFirst: boolean,
  ) {
    const hasTimes = (plot: uPlot) => isFirst || plot.height >= SHORT_PX;
    const series = colors.map((stroke, index) => ({
      stroke,
      width: colors.length > MANY_TRACES ? 1 / uPlot.pxRatio : 1.5,
      facets: [{ scale: "x" }, { scale: "y" }],
      paths: (plot: uPlot) => ({
        stroke: pathOf(plot, this.#picture.traces[index] ?? emptyTrace(), this.#picture.ruler.zeroMs),
      }),
    }));
    const options: uPlot.Options = {
      mode: 2,
      width: host.clientWidth,
      height: host.clientHeight,
      padding: [8, TAGS_PX, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: {
        x: {
          time: false,
          range: () => {
            const { endMs, spanMs } = this.#picture;
            return [this.#seconds(endMs - spanMs), this.#seconds(endMs)];
          },
        },
        y: { range: () => this.#picture.range },
      },
      axes: [
        {
          ...AXIS,
          size: (plot) => (hasTimes(plot) ? 22 : 8),
          space: 80,
          values: (plot, ticks) => ticks.map(hasTimes(plot) ? this.#picture.ruler.label : () => ""),
        },
        { ...AXIS, size: 56, space: 22, values: (_, ticks) => ticks.map(String) },
      ],
      series: [{}, ...series],
      hooks: {
        drawAxes: [() => this.#drawMarks()], // beneath the traces, so that no label hides a peak
        draw: [(plot) => drawTags(plot, this.#picture.traces, colors)],
      },
    };
    this.#plot = new uPlot(options, this.#data(), host);
    this.destroy = keepFitted(this.#plot, host);
  }

  get widthPx(): number {
    return Math.max(100, this.#plot.bbox.width / uPlot.pxRatio);
  }

  timeAt(clientX: number): number {
    const { left, width } = this.#plot.over.getBoundingClientRect();
    const { endMs, spanMs } = this.#picture;
    return endMs - spanMs * Math.min(1, Math.max(0, 1 - (clientX - left) / width));
  }

  draw(picture: Picture): void {
    this.#picture = picture;
    this.#plot.setData(this.#data());
  }

  #seconds(timeMs: number): number {
    return (timeMs - this.#picture.ruler.zeroMs) / 1000;
  }

  #data(): uPlot.AlignedData {
    const columns = this.colors.map((_, index) => {
      const trace = this.#picture.traces[index];
      return [trace?.timesMs ?? [], trace?.values ?? []];
    });
    return [null, ...columns] as unknown as uPlot.AlignedData; // uPlot's types know only its first mode
  }

  #drawMarks(): void {
    const { marks, cursorMs } = this.#picture;
    const { ctx, bbox } = this.#plot;
    ctx.save();
    setFont(ctx);
    const lines = marks.map(({ timeMs, label }) => ({ label, x: this.#upright(timeMs, "#808080", [3, 4]) }));
    const rowEnds = Array<number>(MARK_ROWS).fill(0);
    for (const { x, label } of lines) {
      if (x === null || !label) continue;
      const width = ctx.measureText(label).width;
      const left = x + 4 + width <= bbox.left + bbox.width ? x + 4 : x - 4 - width;
      const row = rowEnds.findIndex((end) => end < left);
      if (row < 0) continue;
      rowEnds[row] = left + width + 4;
      const height = MARK_ROW_PX * uPlot.pxRatio;
      ctx.fillStyle = "#000";
      ctx.fillRect(left, bbox.top + row * height, width, height);
      ctx.fillStyle = LABEL_COLOR;
      ctx.fillText(label, left, bbox.top + (row + 0.5) * height);
      ctx.fillRect(x - 1, bbox.top + row * height, 2 * uPlot.pxRatio, height); // says which line is its own
    }
    if (cursorMs !== null) this.#upright(cursorMs, "#fff", []);
    ctx.restore();
  }

  /** Returns where the line is, or null if its time is out of view. */
  #upright(timeMs: number, color: string, dashes: number[]): number | null {
    const { endMs, spanMs } = this.#picture;
    if (timeMs < endMs - spanMs || timeMs > endMs) return null;
    const { ctx, bbox } = this.#plot;
    const x = Math.round(this.#plot.valToPos(this.#seconds(timeMs), "x", true)) + 0.5;
    ctx.strokeStyle = color;
    ctx.lineWidth = uPlot.pxRatio;
    ctx.setLineDash(dashes);
    ctx.beginPath();
    ctx.moveTo(x, bbox.top);
    ctx.lineTo(x, bbox.top + bbox.height);
    ctx.stroke();
    return x;
  }
}
