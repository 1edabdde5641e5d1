import Elk from "elkjs/lib/elk-api";
import workerUrl from "elkjs/lib/elk-worker.min.js?url";
import { useEffect, useMemo, useRef } from "react";
import { useErrorBoundary } from "react-error-boundary";
import { Store, useStore } from "../live/store";
import { bestLayout } from "./choose";
import { type Graph, graphOf } from "./graph";
import type { Box, Layout } from "./layout";
import type { Live } from "./live";
import { PartView } from "./Parts";
import { Pipes } from "./Pipes";

function boxOf(part: HTMLElement, figure: SVGSVGElement): Box {
  const [outer, inner] = [part.getBoundingClientRect(), figure.getBoundingClientRect()];
  const [left, top] = [Math.round(inner.left - outer.left), Math.round(inner.top - outer.top)];
  const { x, y, width, height } = figure.viewBox.baseVal;
  return {
    width: Math.ceil(outer.width),
    height: Math.ceil(outer.height),
    symbol: { left, top, right: left + width, bottom: top + height, x: left - x, y: top - y },
  };
}

/** Parts are measured as the browser has set them, so that no name in any script runs into another. */
function measure(sheet: HTMLElement): Map<string, Box> {
  const boxes = new Map<string, Box>();
  for (const figure of sheet.querySelectorAll<SVGSVGElement>(".symbol")) {
    const part = figure.closest<HTMLElement>(".part");
    if (part?.dataset.part) boxes.set(part.dataset.part, boxOf(part, figure));
  }
  return boxes;
}

// Kept between visits. Another run loads the console afresh.
const laidOut = new Store<Layout | null>(null);

/** The work is done in a worker, so that Abort answers meanwhile. */
function useLayout(graph: Graph) {
  const sheet = useRef<HTMLDivElement>(null);
  const layout = useStore(laidOut);
  const { showBoundary } = useErrorBoundary();
  useEffect(() => {
    if (laidOut.value) return;
    const worker = new Worker(workerUrl);
    worker.onerror = showBoundary;
    const elk = new Elk({ workerFactory: () => worker, algorithms: ["layered"] });
    document.fonts.ready
      .then(() => sheet.current && bestLayout(elk, graph, measure(sheet.current)))
      .then((best) => laidOut.set(best), showBoundary)
      .finally(() => worker.terminate());
    return () => worker.terminate();
  }, [graph, showBoundary]);
  return { sheet, layout };
}

export function Drawing({ live }: { live: Live }) {
  const graph = useMemo(() => graphOf(live.schematic), [live.schematic]);
  const { sheet, layout } = useLayout(graph);
  // A drawing that is wider than the window opens at its tanks.
  useEffect(() => {
    const [tank, view] = [sheet.current?.querySelector(".part:has(.tank)"), sheet.current?.parentElement];
    if (layout && view && tank instanceof HTMLElement) {
      view.scrollLeft = tank.offsetLeft + (tank.offsetWidth - view.clientWidth) / 2;
    }
  }, [layout, sheet]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it
    <section className="drawing" aria-label="Drawing" aria-busy={!layout} tabIndex={0}>
      {!layout && <p className="loading dim">Laying out the drawing</p>}
      <div className="sheet" ref={sheet} style={{ width: layout?.width, height: layout?.height }}>
        {layout && <Pipes layout={layout} pressures={live.pressures()} />}
        {graph.parts.map((part) => {
          const corner = layout?.corners.get(part.id);
          return (
            <div
              key={part.id}
              className="part"
              data-part={part.id}
              style={{ left: corner?.x, top: corner?.y }}
            >
              <PartView part={part} live={live} />
            </div>
          );
        })}
      </div>
    </section>
  );
}
