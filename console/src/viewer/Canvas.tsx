/** One row of the stack: a uPlot for its axes and grid, on which the row paints. */

import { useEffect, useRef } from "react";
import uPlot from "uplot";
import { AXIS, keepFitted, setFont, TAGS_PX } from "../ui/plot";
import { formatTime } from "./text";
import type { Span } from "./view";

/** What all rows share, so that they line up. */
export interface Ruler {
  span: Span;
  t0: number | null;
  axisPx: number;
}

export interface Scene {
  range?: [number, number]; // of the y axis, if there is one
  hasTimes?: boolean;
  paint: (plot: uPlot, ruler: Ruler) => void;
}

const NO_DATA = [null, [[], []]] as unknown as uPlot.AlignedData; // uPlot's types know only its first mode

/** Where an instant is on the canvas. */
export function xOf(plot: uPlot, { t0 }: Ruler, seconds: number): number {
  return plot.valToPos(seconds - (t0 ?? 0), "x", true);
}

function decimalsOf(step: number): number {
  return `${Number(step.toPrecision(2))}`.split(".")[1]?.length ?? 0;
}

function markT0(plot: uPlot, ruler: Ruler): void {
  const { ctx, bbox } = plot;
  if (ruler.t0 === null || ruler.t0 < ruler.span[0] || ruler.t0 > ruler.span[1]) return;
  ctx.fillStyle = "#6a6a6a";
  ctx.fillRect(Math.round(xOf(plot, ruler, ruler.t0)), 0, uPlot.pxRatio, bbox.top + bbox.height);
}

function optionsOf(host: HTMLElement, now: () => { ruler: Ruler; scene: Scene }): uPlot.Options {
  const { ruler, scene } = now();
  const draw = (plot: uPlot) => {
    plot.ctx.save();
    setFont(plot.ctx);
    markT0(plot, now().ruler);
    now().scene.paint(plot, now().ruler);
    plot.ctx.restore();
  };
  const times = (ticks: number[], step: number) =>
    ticks.map((tick) => formatTime(tick, now().ruler.t0 === null ? null : 0, decimalsOf(step)));
  const margin = scene.range ? 8 : 0;
  return {
    mode: 2,
    width: host.clientWidth,
    height: host.clientHeight,
    padding: [margin, TAGS_PX, margin, scene.range ? 0 : ruler.axisPx],
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { time: false, range: () => now().ruler.span.map((s) => s - (now().ruler.t0 ?? 0)) as Span },
      y: { range: () => now().scene.range ?? [0, 1] },
    },
    axes: [
      {
        ...AXIS,
        size: scene.hasTimes ? 22 : 0,
        space: 90,
        values: (_, ticks, __, ___, step) => (scene.hasTimes ? times(ticks, step) : []),
      },
      {
        ...AXIS,
        show: !!scene.range,
        size: ruler.axisPx,
        space: 24,
        values: (_, ticks) => ticks.map(String),
      },
    ],
    series: [{}, { facets: [{ scale: "x" }, { scale: "y" }], paths: () => null }],
    hooks: { draw: [draw] },
  };
}

export function Canvas({ ruler, scene }: { ruler: Ruler; scene: Scene }) {
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const shown = useRef({ ruler, scene });

  useEffect(() => {
    shown.current = { ruler, scene };
    plot.current?.setData(NO_DATA);
  }, [ruler, scene]);

  // uPlot takes its margins once, so other ones need a new plot.
  useEffect(() => {
    const element = host.current as HTMLElement;
    const options = optionsOf(element, () => shown.current);
    plot.current = new uPlot(options, NO_DATA, element);
    return keepFitted(plot.current, element);
  }, [ruler.axisPx]);

  return <div className="canvas" ref={host} />;
}
