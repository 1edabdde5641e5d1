import type { StateInfo, StateStatus } from "../api/types";

const LEAST_COLUMNS = 4;

export interface Placed<S> {
  state: S;
  row: number; // from 1, as in CSS
  column: number;
}

/** States where the profile places them, without its empty rows and columns. The others follow. */
export function placeStates<S extends Pick<StateInfo, "panel">>(states: S[]) {
  const used = (axis: 0 | 1) =>
    [...new Set(states.flatMap(({ panel }) => (panel ? [panel[axis]] : [])))].sort((a, b) => a - b);
  const [rows, columns] = [used(0), used(1)];
  const width = Math.max(LEAST_COLUMNS, columns.length);
  const placed: Placed<S>[] = [];
  const others: S[] = [];
  for (const state of states) {
    const row = state.panel ? rows.indexOf(state.panel[0]) + 1 : 0;
    const column = state.panel ? columns.indexOf(state.panel[1]) + 1 : 0;
    if (row && !placed.some((p) => p.row === row && p.column === column)) placed.push({ state, row, column });
    else others.push(state);
  }
  others.forEach((state, i) => {
    placed.push({ state, row: rows.length + 1 + Math.floor(i / width), column: 1 + (i % width) });
  });
  return { placed: placed.sort((a, b) => a.row - b.row || a.column - b.column), columns: width };
}

export interface Footnote {
  mark: string;
  reason: string;
  states: string[];
}

/** The reasons why states are unavailable, each given once. The rarest come first: they are the news. */
export function footnotes(states: Pick<StateStatus, "name" | "refusal">[]): Footnote[] {
  const byReason = new Map<string, string[]>();
  for (const { name, refusal } of states) {
    // Without the state's own name, a lock that many share reads the same for all.
    const reason = refusal?.startsWith(`${name} is `) ? refusal.slice(`${name} is `.length) : refusal;
    if (reason !== null) byReason.set(reason, [...(byReason.get(reason) ?? []), name]);
  }
  return [...byReason]
    .sort(([, a], [, b]) => a.length - b.length)
    .map(([reason, names], i) => ({ mark: `${i + 1}`, reason, states: names }));
}
