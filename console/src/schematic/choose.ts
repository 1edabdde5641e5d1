/** ELK knows nothing of fuel and oxidiser, and its search depends on a seed. So the best of several is taken. */

import type { ELK, ElkPoint } from "elkjs/lib/elk-api";
import type { Graph } from "./graph";
import { type Box, type Layout, layOut } from "./layout";

const MOST_SEEDS = 6;
const MOST_PARTS = 400; // over all seeds, so that a large stand gets fewer
const PX_PER_CROSSING = 100; // of height

function crossings({ routes }: Layout): number {
  const legs = routes.flatMap(({ line, points }) =>
    points.slice(1).map((b, n) => ({ line, a: points[n] ?? b, b })),
  );
  const spans = (leg: { a: ElkPoint; b: ElkPoint }, axis: "x" | "y", at: number) =>
    (at - leg.a[axis]) * (at - leg.b[axis]) < -1;
  const points = legs.flatMap((level) =>
    legs
      .filter((up) => up.line !== level.line && spans(level, "x", up.a.x) && spans(up, "y", level.a.y))
      .map((up) => `${up.a.x} ${level.a.y}`),
  );
  return new Set(points).size;
}

/** How often a part of the fuel side is right under one of the oxidiser side. */
function mixings({ corners }: Layout, { lanes }: Graph, boxes: Map<string, Box>): number {
  const onSide = (sign: number) =>
    [...corners]
      .filter(([id]) => Math.sign(lanes.get(id) ?? 0) === sign)
      .map(([id, { x, y }]) => ({ y, left: x, right: x + (boxes.get(id)?.width ?? 0) }));
  const oxidiser = onSide(1);
  return onSide(-1).flatMap((a) => oxidiser.filter((b) => a.y > b.y && a.left < b.right && b.left < a.right))
    .length;
}

export async function bestLayout(elk: ELK, graph: Graph, boxes: Map<string, Box>): Promise<Layout> {
  const seeds = Math.min(MOST_SEEDS, Math.ceil(MOST_PARTS / graph.parts.length));
  const layouts = await Promise.all(
    Array.from({ length: seeds }, (_, n) => layOut(elk, graph, boxes, n + 1)),
  );
  const costs = layouts.map((layout) => ({
    layout,
    cost: crossings(layout) + mixings(layout, graph, boxes) + layout.height / PX_PER_CROSSING,
  }));
  return costs.reduce((best, next) => (next.cost < best.cost ? next : best)).layout;
}
