/** Where each part and pipe goes. ELK works that out, given each part's size and its ports. */

import type { ELK, ElkNode, ElkPoint } from "elkjs/lib/elk-api";
import type { Graph, Part, Pipe, Port } from "./graph";

/** A part with its text, and within it the symbol's edges and the point on which its pipes line up. */
export interface Box {
  width: number;
  height: number;
  symbol: { left: number; right: number; top: number; bottom: number; x: number; y: number };
}

interface Route extends Pick<Pipe, "line" | "place"> {
  points: ElkPoint[];
  tees: ElkPoint[];
}

export interface Layout {
  width: number;
  height: number;
  corners: Map<string, ElkPoint>; // by part
  routes: Route[];
}

const OPTIONS = {
  "elk.algorithm": "layered",
  "elk.direction": "RIGHT",
  "elk.edgeRouting": "ORTHOGONAL",
  "elk.padding": "[top=6,left=10,bottom=2,right=10]",
  "elk.spacing.nodeNode": "2",
  "elk.spacing.edgeNode": "12",
  "elk.spacing.edgeEdge": "18",
  "elk.layered.spacing.nodeNodeBetweenLayers": "16",
  "elk.layered.spacing.edgeNodeBetweenLayers": "10",
  "elk.layered.spacing.edgeEdgeBetweenLayers": "18",
  "elk.layered.cycleBreaking.strategy": "DEPTH_FIRST",
  "elk.layered.crossingMinimization.semiInteractive": "true",
  "elk.layered.nodePlacement.strategy": "NETWORK_SIMPLEX",
  "elk.layered.thoroughness": "10",
};

/** Where a pipe meets the part's box, and where it goes on to meet the symbol. */
function reach({ width, height, symbol }: Box, side: Port["side"], share: number): [ElkPoint, ElkPoint] {
  const { left, right, top, bottom, x } = symbol;
  const y = symbol.y + Math.round(share * (bottom - top));
  const [outer, inner] = {
    WEST: [{ x: 0 }, { x: left }],
    EAST: [{ x: width }, { x: right }],
    NORTH: [{ y: 0 }, { y: top }],
    SOUTH: [{ y: height }, { y: bottom }],
  }[side];
  return [
    { x, y, ...outer },
    { x, y, ...inner },
  ];
}

/** Several ports on one side are spread along it: inlets from fuel down to oxidiser, and then outlets. */
function portsOf(part: Part, box: Box, { pipes, lanes }: Graph) {
  const inlets = pipes
    .filter(({ to }) => to.part === part.id)
    .toSorted((a, b) => (lanes.get(a.from.part) ?? 0) - (lanes.get(b.from.part) ?? 0))
    .map(({ to }) => to);
  const outlets = pipes.map(({ from }) => from).filter((from) => from.part === part.id);
  const ports = [...new Map([...inlets, ...outlets].map((port) => [port.id, port])).values()];
  return ports.map((port) => {
    const row = ports.filter(({ side }) => side === port.side);
    const [outer, inner] = reach(box, port.side, (row.indexOf(port) + 0.5) / row.length - 0.5);
    return { ...port, outer, inner };
  });
}

function known<T>(value: T | undefined): T {
  if (value === undefined) throw new Error("a part was left out of the layout");
  return value;
}

export async function layOut(elk: ELK, graph: Graph, boxes: Map<string, Box>, seed: number): Promise<Layout> {
  const insides = new Map<string, ElkPoint>();
  const nodeOf = (part: Part): ElkNode => {
    const box = known(boxes.get(part.id));
    const ports = portsOf(part, box, graph);
    for (const { id, inner } of ports) insides.set(id, inner);
    const isTank = part.is === "place" && part.place.kind === "tank";
    return {
      id: part.id,
      width: box.width,
      height: box.height,
      ports: ports.map(({ id, side, outer }) => ({ id, ...outer, layoutOptions: { "elk.port.side": side } })),
      layoutOptions: {
        "elk.portConstraints": "FIXED_POS",
        ...(isTank && { "elk.position": `(0,${graph.lanes.get(part.id)})` }),
      },
    };
  };
  const laid: ElkNode = await elk.layout({
    id: "stand",
    layoutOptions: { ...OPTIONS, "elk.randomSeed": `${seed}` },
    children: graph.parts.map(nodeOf),
    edges: graph.pipes.map(({ from, to }, n) => ({ id: `pipe ${n}`, sources: [from.id], targets: [to.id] })),
  });

  const corners = new Map(laid.children?.map(({ id, x = 0, y = 0 }) => [id, { x, y }]));
  const tip = ({ id, part }: Port) => {
    const [corner, inside] = [known(corners.get(part)), known(insides.get(id))];
    return { x: corner.x + inside.x, y: corner.y + inside.y };
  };
  const routes = graph.pipes.map(({ from, to, line, place }, n) => {
    const { sections, junctionPoints = [] } = known(laid.edges?.[n]);
    return {
      line,
      place,
      points: [tip(from), ...(sections?.[0]?.bendPoints ?? []), tip(to)],
      tees: junctionPoints,
    };
  });
  return { width: known(laid.width), height: known(laid.height), corners, routes };
}
