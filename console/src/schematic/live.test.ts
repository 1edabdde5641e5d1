import { expect, test } from "vitest";
import type { Reading, Stand, Status, ValveStatus } from "../api/types";
import type { Link, Place } from "./graph";
import { Live } from "./live";

const TANK: Place = { name: "Tank", kind: "tank", full_kg: 10 };

interface Changes {
  link?: Partial<Link>;
  valve?: Partial<ValveStatus>;
  readings?: Record<string, Partial<Reading>>;
  sensors?: Record<string, string>;
  board?: string;
  isLive?: boolean;
}

/** Tank -A- Line -B- End, with both valves open. The changes are to A. */
function rig({ link, valve, readings, sensors, board = "active", isLive = true }: Changes = {}): Live {
  const joining = (name: string, from: string, to: string): Link => ({
    name,
    kind: "solenoid",
    inlet: { place: from, port: null },
    outlet: { place: to, port: null },
    has_check_valve: false,
    set_psi: null,
  });
  const open = { commanded: "open", sensed: "open" };
  const values = { P1: 500, P2: 900, Mass: 7, "Mass 2": 1 };
  const channels = Object.keys(values).map((name) => ({
    name,
    unit: name[0] === "P" ? "psi" : "kg",
    meop: 600,
  }));
  const status = {
    boards: [{ id: 1, link: board }],
    valves: [
      { name: "A", ...open, ...valve },
      { name: "B", ...open },
    ],
    readings: Object.entries(values).map(([name, value]) => ({
      name,
      value,
      calibrated: true,
      ...readings?.[name],
    })),
  };
  return new Live(
    {
      places: [TANK, { name: "Line", kind: "junction" }, { name: "End", kind: "junction" }],
      links: [{ ...joining("A", "Tank", "Line"), ...link }, joining("B", "Line", "End")],
      igniter: null,
      sensors: { P1: "Tank", Mass: "Tank", ...sensors },
      valve_boards: { A: 1, B: 1 },
    },
    { channels } as Stand,
    isLive ? (status as Status) : null,
  );
}

const shaded = (changes: Changes) => [...rig(changes).pressures().keys()];

test("pressure carries through open valves, and is marked as inferred", () => {
  const inferred = { psi: 500, isOverMeop: false, isInferred: true };
  expect(Object.fromEntries(rig().pressures())).toEqual({
    Tank: { ...inferred, isInferred: false },
    Line: inferred,
    End: inferred,
  });
});

test.each<Changes>([
  { valve: { sensed: null } },
  { valve: { sensed: "closed" } },
  { valve: { sensed: "between" } },
  { valve: { commanded: "closed" } },
  { valve: { commanded: null } },
  { valve: { duty: 0 } },
  { valve: { trial_ua: 12_000 } },
  { board: "lost" },
  { board: "fault" },
  { link: { has_check_valve: true } },
  { link: { kind: "regulator" } },
  { link: { kind: "orifice" } },
  { sensors: { P2: "Line" }, readings: { P2: { value: null } } },
])("it stops at %j", (changes) => {
  expect(shaded(changes)).toEqual(["Tank"]);
});

test.each<Changes>([
  { readings: { P1: { value: null } } },
  { readings: { P1: { calibrated: false } } },
  { isLive: false },
])("nothing is shaded with %j", (changes) => {
  expect(shaded(changes)).toEqual([]);
});

test("of two sensors the higher counts", () => {
  const between = rig({ sensors: { P2: "End" } }).pressures();
  expect(between.get("Line")?.psi).toBe(900);
  const together = rig({ sensors: { P2: "Tank" } }).pressures();
  expect(together.get("Tank")).toEqual({ psi: 900, isOverMeop: true, isInferred: false });
});

test("a level is net of the tare, and needs one calibrated load cell", () => {
  expect(rig({ readings: { Mass: { tare: 2 } } }).level(TANK)).toBe(0.5);
  expect(rig({ readings: { Mass: { value: null } } }).level(TANK)).toBeNull();
  expect(rig({ readings: { Mass: { calibrated: false } } }).level(TANK)).toBeNull();
  expect(rig({ sensors: { "Mass 2": "Tank" } }).level(TANK)).toBeUndefined();
});
