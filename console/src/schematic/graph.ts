/** The pipework as parts, and the pipes between their ports. */

import type { Schemas } from "../api/types";

export type Schematic = Schemas["Schematic"];
export type Place = Schemas["DrawnPlace"];
export type Link = Schemas["DrawnLink"];

export type Part = { id: string } & (
  | { is: "place"; place: Place }
  | { is: "link"; link: Link }
  | { is: "igniter"; name: string }
  | { is: "ambient" }
);

export interface Port {
  id: string;
  part: string;
  side: "WEST" | "EAST" | "NORTH" | "SOUTH";
}

export interface Pipe {
  from: Port;
  to: Port;
  line: string; // shared by the pipes that are teed together: a tank's top is one line, and its bottom another
  place: string | null; // whose pressure it holds; null for the igniter's lead
}

export interface Graph {
  parts: Part[];
  pipes: Pipe[];
  lanes: Map<string, number>; // by part: below 0 on the fuel side, above it on the oxidiser side
}

const AMBIENT = "ambient";
const LANES = { fuel: -1, inert: 0, oxidiser: 1 };

const port = (part: string, side: Port["side"], name: string = side): Port => ({
  id: JSON.stringify([part, name]),
  part,
  side,
});

/** Each part is on the side of the nearest liquid. The chamber, where the sides meet, passes none on. */
function lanesOf(places: Place[], pipes: Pipe[]): Map<string, number> {
  const lanes = new Map([["place chamber", 0]]);
  for (const { name, side } of places) if (side) lanes.set(`place ${name}`, LANES[side]);
  const ends = pipes.flatMap(({ from, to }) => [
    [from.part, to.part] as const,
    [to.part, from.part] as const,
  ]);
  for (;;) {
    const onward = ends.filter(([a, b]) => a !== "place chamber" && lanes.has(a) && !lanes.has(b));
    if (!onward.length) return lanes;
    for (const [a, b] of onward) lanes.set(b, (lanes.get(b) ?? 0) + (lanes.get(a) ?? 0));
  }
}

export function graphOf({ places, links, igniter }: Schematic): Graph {
  const parts: Part[] = places.map((place) => ({ id: `place ${place.name}`, is: "place", place }));
  const pipes: Pipe[] = [];

  const portAt = (end: Link["inlet"], link: string, side: Port["side"]): Port => {
    const part = `place ${end.place}`;
    if (end.port) return port(part, end.port === "top" ? "NORTH" : "SOUTH");
    // A port each, or fuel and oxidiser would seem to meet before the injector.
    if (end.place === "chamber") return port(part, "WEST", link);
    if (end.place !== AMBIENT) return port(part, side);
    parts.push({ id: `${AMBIENT} ${link}`, is: "ambient" });
    return port(`${AMBIENT} ${link}`, side);
  };

  for (const link of links) {
    const id = `${link.kind} ${link.name}`;
    parts.push({ id, is: "link", link });
    const [from, to] = [portAt(link.inlet, id, "EAST"), portAt(link.outlet, id, "WEST")];
    pipes.push(
      { from, to: port(id, "WEST"), line: from.id, place: link.inlet.place },
      { from: port(id, "EAST"), to, line: to.id, place: link.outlet.place },
    );
  }
  if (igniter) {
    parts.push({ id: "igniter", is: "igniter", name: igniter });
    const to = port("place chamber", "WEST", "igniter");
    pipes.push({ from: port("igniter", "EAST"), to, line: to.id, place: null });
  }
  return { parts, pipes, lanes: lanesOf(places, pipes) };
}
