import { expect, test } from "vitest";
import type { ChannelInfo } from "../api/types";
import { crossingOf } from "./trigger";
import { draftIn, plansOf, readyViews, withDraft } from "./views";

const channel = (name: string, unit: string, quantity: string, board = 21) =>
  ({ name, unit, quantity, board, valve: null, full_scale: null }) as ChannelInfo;
const channels = [
  channel("Fuel Tank", "psi", "pressure"),
  channel("OX_TANK", "psi", "pressure"),
  channel("Box", "°C", "temperature"),
  channel("Drop", "psi", "", 0),
];

test("views follow quantities and names, and the profile's group comes before a guess", () => {
  const stand = { channels, boards: [], groups: { fuel: ["Fuel Tank", "Box"] } };
  const views = readyViews(stand, ["Fuel Vent", "LOX Vent"]);
  expect(views.map(({ name, charts, valves }) => [name, charts, valves])).toEqual([
    ["Pressures", [["Fuel Tank", "OX_TANK", "Drop"]], []],
    ["Temperatures", [["Box"]], []],
    ["fuel", [["Fuel Tank"], ["Box"]], ["Fuel Vent"]],
    ["LOX", [["OX_TANK"]], ["LOX Vent"]],
  ]);
});

test("a transducer's tag finds its subsystem, and a flow meter's does not", () => {
  const tagged = ["FT-PT-R", "OT-PT-R", "DR-PT-G", "FT-101"].map((name) => channel(name, "psi", "pressure"));
  const [, ...subsystems] = readyViews({ channels: tagged, boards: [], groups: {} }, []);
  expect(subsystems.map(({ name, charts }) => `${name} ${charts}`)).toEqual([
    "Fuel FT-PT-R",
    "LOX OT-PT-R",
    "Pressurant DR-PT-G",
  ]);
});

test("no axis gets two units, whatever was saved", () => {
  const plans = plansOf([["Drop", "Gone", "Box", "Drop"]], channels);
  expect(plans.map(({ unit, names }) => [unit, names])).toEqual([
    ["psi", ["Drop"]],
    ["°C", ["Box"]],
  ]);
});

test("a draft comes back from its address, and keeps the revision that it began from", () => {
  const draft = { charts: [["A&B=1", "é #"], ["C"]], valves: ["V+"] };
  const first = withDraft(
    new URLSearchParams("saved=x"),
    { charts: [["1"], ["2"], ["3"]], valves: ["W"] },
    4,
  );
  const second = new URLSearchParams(`${withDraft(first, draft, 5)}`);
  expect([draftIn(second), second.get("draft")]).toEqual([draft, "4"]);
});

test("a move is timed between its samples, either way round and across zero", () => {
  const crossing = (...values: (number | null)[]) =>
    crossingOf({ timesMs: values.map((_, i) => 20 * i), values }, 20, "°");
  expect(crossing(200, 10, 10, 40, 70)).toEqual({ timeMs: 70, betweenMs: 20 });
  expect(crossing(0, 10, 340, null, 310)).toEqual({ timeMs: 60, betweenMs: 40 });
  expect(crossing(0, 359, 1, 358, 2)).toBeNull();
});
