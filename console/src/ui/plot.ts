/** What the live charts and those of stored runs draw alike. */

import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { spread, type Trace } from "../model/trace";

const FONT_PX = 13;
const FONT_FAMILY = '"IBM Plex Mono", monospace';
const TAG_COLUMN_PX = 18;
export const TAGS_PX = 2 * TAG_COLUMN_PX + 4;
export const AXIS: uPlot.Axis = {
  font: `${FONT_PX}px ${FONT_FAMILY}`,
  stroke: "#b4b4b4",
  grid: { stroke: "#262626", width: 1 },
  ticks: { show: false },
  gap: 4,
};

/** Keeps a plot as large as its host. Returns the function that destroys it. */
export function keepFitted(plot: uPlot, host: HTMLElement): () => void {
  const resizer = new ResizeObserver(() =>
    plot.setSize({ width: host.clientWidth, height: host.clientHeight }),
  );
  resizer.observe(host);
  return () => {
    resizer.disconnect();
    plot.destroy();
  };
}

/** uPlot's own lines leave out a point that lies between two gaps, which may be the spike. */
export function pathOf(plot: uPlot, { timesMs, values }: Trace, zeroMs: number): Path2D {
  const path = new Path2D();
  values.forEach((value, i) => {
    if (value === null) return;
    const x = plot.valToPos(((timesMs[i] as number) - zeroMs) / 1000, "x", true);
    const y = plot.valToPos(value, "y", true);
    if (values[i - 1] == null) path.moveTo(x - 1, y);
    path.lineTo(x, y);
  });
  return path;
}

export function setFont(ctx: CanvasRenderingContext2D): void {
  ctx.font = `${FONT_PX * uPlot.pxRatio}px ${FONT_FAMILY}`;
  ctx.textAlign = "left";
  ctx.textBaseline = "middle";
}

/** Each trace's number beside its end, so that colour is not all that tells them apart. */
export function drawTags(plot: uPlot, traces: Trace[], colors: string[]): void {
  const { ctx, bbox } = plot;
  const linePx = FONT_PX * uPlot.pxRatio;
  const tags = traces
    .flatMap(({ values }, index) => {
      const last = values.at(-1);
      return last == null ? [] : [{ index, y: plot.valToPos(last, "y", true) - bbox.top }];
    })
    .sort((a, b) => Math.round(a.y / linePx) - Math.round(b.y / linePx)); // noise does not shuffle them
  const columns = tags.length * linePx > bbox.height * 0.7 ? 2 : 1;
  const ys = spread(
    tags.map(({ y }) => y),
    linePx / columns,
    bbox.height - linePx / 2,
  );
  ctx.save();
  setFont(ctx);
  tags.forEach(({ index }, i) => {
    const x = bbox.left + bbox.width + (4 + (i % columns) * TAG_COLUMN_PX) * uPlot.pxRatio;
    ctx.fillStyle = colors[index] as string;
    ctx.fillText(`${index + 1}`, x, bbox.top + (ys[i] as number));
  });
  ctx.restore();
}
