import { expect, test } from "vitest";
import { CELL, type Cell, onwardSteps, placeStates, route } from "./diagram";

const plain = {
  panel: null as [number, number] | null,
  exits: [] as string[],
  is_abort: false,
  is_safing: false,
};

function places(states: Record<string, Partial<typeof plain>>) {
  const nodes = Object.entries(states).map(([name, state]) => ({ ...plain, name, ...state }));
  return placeStates(nodes, "Idle").placed.map(({ state, row, column }) => `${state.name} ${row} ${column}`);
}

test("states keep their places, and those with none or a taken one follow", () => {
  expect(
    places({ Loose: {}, Idle: { panel: [0, 0] }, Fire: { panel: [90, 7] }, Twin: { panel: [0, 0] } }),
  ).toEqual(["Idle 0 0", "Fire 1 1", "Loose 2 0", "Twin 2 1"]);
});

test("without places, states come in the order of a test", () => {
  expect(
    places({
      Abort: { is_abort: true },
      Fire: { exits: ["Vent"] },
      Vent: { is_safing: true },
      Armed: { exits: ["Idle", "Fire"] },
      Idle: { exits: ["Abort", "Vent", "Armed"], is_safing: true },
    }),
  ).toEqual(["Idle 0 0", "Armed 0 1", "Fire 0 2", "Vent 0 3", "Abort 1 0"]);
});

test("an arrow joins its two boxes, and crosses no box", () => {
  const cells = Array.from({ length: 16 }, (_, i) => ({ row: Math.floor(i / 4), column: i % 4 }));
  // Below 0 inside the box, and 0 on its edge.
  const distance = ({ row, column }: Cell, [x, y]: number[] = []) =>
    Math.max(
      Math.abs(Number(x) - (column + 0.5) * CELL.width) - CELL.width / 2,
      Math.abs(Number(y) - (row + 0.5) * CELL.height) - CELL.height / 2,
    ) + CELL.margin;
  const pairs = cells.flatMap((from) => cells.filter((to) => to !== from).map((to) => [from, to] as const));
  for (const shift of [0, 7]) {
    for (const [from, to] of pairs) {
      const corners = route(from, to, shift);
      expect([distance(from, corners[0]), distance(to, corners.at(-1))]).toEqual([0, 0]);
      const along = corners.slice(1).flatMap(([x1, y1], i) => {
        const [x0, y0] = corners[i] as [number, number];
        return Array.from({ length: 16 }, (_, n) => [x0 + ((x1 - x0) * n) / 16, y0 + ((y1 - y0) * n) / 16]);
      });
      expect(along.filter((point) => cells.some((cell) => distance(cell, point) < 0))).toEqual([]);
    }
  }
});

test("onward steps follow timers and scripts, once round a loop", () => {
  const script = { file: "", lines: [], timeout_ms: 1, valves: [], targets: ["Hold", "Vent"] };
  // biome-ignore lint/suspicious/noThenProperty: the profile's own word
  const hold = { kind: "plain", duration_ms: 1, max_ms: 1, gate: null, then: "Press" } as const;
  const states = [
    { name: "Press", hold: null, script },
    { name: "Hold", hold, script: null },
    { name: "Vent", hold: null, script: null },
  ];
  expect(onwardSteps(states, "Hold").join(" ")).toBe("Hold,Press Press,Hold Press,Vent");
});
