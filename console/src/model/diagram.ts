/** The state diagram: a grid of states, with arrows that keep to the gaps between them. */

import type { StateInfo } from "../api/types";

const LEAST_COLUMNS = 4;

// In the drawing's own units: the size of a cell, and the gap between its edge and its state's box.
export const CELL = { width: 104, height: 48, margin: 8 };

export interface Cell {
  row: number; // from 0
  column: number;
}

type Node = Pick<StateInfo, "name" | "panel" | "exits" | "is_abort" | "is_safing">;

/** Nearest to the boot state first, then the ways back to safety, and the aborts last. */
function inTestOrder<S extends Node>(states: S[], bootState: string): S[] {
  const reached = new Set([bootState]);
  for (const name of reached) {
    for (const exit of states.find((state) => state.name === name)?.exits ?? []) reached.add(exit);
  }
  const order = [...new Set([...reached, ...states.map(({ name }) => name)])];
  const group = ({ name, is_abort, is_safing }: S) =>
    is_abort ? 2 : Number(is_safing && name !== bootState);
  return states.toSorted((a, b) => group(a) - group(b) || order.indexOf(a.name) - order.indexOf(b.name));
}

/** States where the profile places them, without its empty rows and columns. The others follow. */
export function placeStates<S extends Node>(states: S[], bootState: string) {
  const used = (axis: 0 | 1) =>
    [...new Set(states.flatMap(({ panel }) => (panel ? [panel[axis]] : [])))].sort((a, b) => a - b);
  const [rows, columns] = [used(0), used(1)];
  const width = Math.max(LEAST_COLUMNS, columns.length);
  const placed: (Cell & { state: S })[] = [];
  let next = rows.length * width;
  for (const state of inTestOrder(states, bootState)) {
    const [row, column] = state.panel
      ? [rows.indexOf(state.panel[0]), columns.indexOf(state.panel[1])]
      : [-1, -1];
    if (row >= 0 && !placed.some((p) => p.row === row && p.column === column))
      placed.push({ state, row, column });
    else placed.push({ state, row: Math.floor(next / width), column: next++ % width });
  }
  placed.sort((a, b) => a.row - b.row || a.column - b.column);
  return { placed, columns: width, rows: (placed.at(-1)?.row ?? 0) + 1 };
}

/** The corners of an arrow, as [x, y]. A `shift` keeps it apart from another kind of arrow on the same way. */
export function route(from: Cell, to: Cell, shift = 0): [number, number][] {
  const { width, height, margin } = CELL;
  const centre = ({ row, column }: Cell) =>
    [(column + 0.5) * width + shift, (row + 0.5) * height + shift] as const;
  const [[x0, y0], [x1, y1]] = [centre(from), centre(to)];
  const [down, right] = [to.row < from.row ? -1 : 1, to.column < from.column ? -1 : 1];
  const [halfWidth, halfHeight] = [width / 2 - margin, height / 2 - margin];
  const side = (x: number, direction: number) => x - shift + direction * halfWidth;
  const edge = (y: number, direction: number) => y - shift + direction * halfHeight;
  const rows = Math.abs(to.row - from.row);
  if (rows === 0 && Math.abs(to.column - from.column) === 1)
    return [
      [side(x0, right), y0],
      [side(x1, -right), y1],
    ];

  const laneY = edge(y0, down) + down * (margin - Math.abs(shift) / 2);
  const start: [number, number][] = [
    [x0, edge(y0, down)],
    [x0, laneY],
  ];
  if (rows <= 1) return [...start, [x1, laneY], [x1, edge(y1, rows ? -down : down)]];
  const laneX = side(x1, -right) - right * (margin + Math.abs(shift) / 2);
  return [...start, [laneX, laneY], [laneX, y1], [side(x1, -right), y1]];
}

/** The steps that timers and scripts take from a state with no further command, as [from, to]. */
export function onwardSteps(states: Pick<StateInfo, "name" | "hold" | "script">[], start: string) {
  const steps: [string, string][] = [];
  const reached = new Set([start]);
  for (const name of reached) {
    const state = states.find((each) => each.name === name);
    for (const next of state?.hold ? [state.hold.then] : (state?.script?.targets ?? [])) {
      steps.push([name, next]);
      reached.add(next);
    }
  }
  return steps;
}
