import { expect, test } from "vitest";
import { filteredLines, formatFigure, formatSize, formatTime } from "./text";

const CONFIG =
  '[boards.pt]\r\nid = 21\n[roles] # names\n"Fuel" = 1\n"Ox" = 2\n[[states]]\nrows = [\n  [1, 2],\n  "fuel"]\n';
const numbers = (name: string, text: string, search: string) =>
  filteredLines(name, text, search).map(({ number }) => number);

test("a filtered line keeps its heading, and a heading that matches keeps its section", () => {
  expect(numbers("config.toml", CONFIG, " FUEL ")).toEqual([3, 4, 6, 9]);
  expect(numbers("config.toml", CONFIG, "roles")).toEqual([3, 4, 5]);
  expect(numbers("config.toml", CONFIG, "")).toHaveLength(9);
  expect(numbers("valves.csv", ",Idle,Fire\nFuel,0,1\nOx,0,1", "ox")).toEqual([1, 3]);
});

test("figures", () => {
  expect([301.236, -0.001, null].map((value) => formatFigure(value, 500))).toEqual([
    "301.24",
    "0.00",
    "none",
  ]);
  expect(formatFigure(2147483647, 2 ** 31)).toBe("2147483647");
  expect([0, 999, 1500, 2.5e8].map(formatSize)).toEqual(["0 B", "999 B", "1.5 kB", "250 MB"]);
  expect([9.5, 9.9999, 12].map((time) => formatTime(time, 10, 1))).toEqual(["T-0.5", "T-0", "T+2.0"]);
  expect(formatTime(-0.0001, null)).toBe("0.000 s");
});
