/** What is known of the pipework at one moment. */

import type { Reading, Stand, Status, ValveStatus } from "../api/types";
import type { Link, Place, Schematic } from "./graph";

export interface LiveSensor {
  name: string;
  unit: string;
  reading: Reading | undefined;
  isOverMeop: boolean;
  offline: string | null; // what is wrong with its board
}

export interface LiveValve {
  name: string;
  status: ValveStatus | undefined;
  commanded: ValveStatus["sensed"]; // between, while pulses or a trial current override its command
  sensed: ValveStatus["sensed"];
  hasFeedback: boolean;
  offline: string | null;
}

export interface Pressure {
  psi: number;
  isOverMeop: boolean;
  isInferred: boolean;
}

const OFFLINE = {
  active: null,
  "no heartbeat": null,
  missing: "Offline",
  lost: "Offline",
  setup: "In set-up",
  fault: "Board fault",
};

/** A number to draw with. An uncalibrated one is only good enough to be written, beside its mark. */
const trusted = ({ reading }: LiveSensor) => (reading?.calibrated ? reading.value : null);

export class Live {
  constructor(
    readonly schematic: Schematic,
    readonly stand: Stand,
    readonly status: Status | null,
  ) {}

  #offline(board: number | undefined): string | null {
    const link = this.status?.boards.find(({ id }) => id === board)?.link;
    return link ? OFFLINE[link] : null;
  }

  sensor(name: string): LiveSensor {
    const channel = this.stand.channels.find((each) => each.name === name);
    const reading = this.status?.readings.find((each) => each.name === name);
    const isOverMeop = (reading?.value ?? -Infinity) > (channel?.meop ?? Infinity);
    return { name, unit: channel?.unit ?? "", reading, isOverMeop, offline: this.#offline(channel?.board) };
  }

  sensorsAt(place: string): LiveSensor[] {
    const here = Object.entries(this.schematic.sensors).filter(([, at]) => at === place);
    return here.map(([name]) => this.sensor(name));
  }

  valve(name: string): LiveValve {
    const status = this.status?.valves.find((each) => each.name === name);
    const isOverridden = status?.duty != null || status?.trial_ua != null;
    return {
      name,
      status,
      commanded: isOverridden ? "between" : (status?.commanded ?? null),
      sensed: status?.sensed ?? null,
      hasFeedback: this.stand.channels.some(({ valve }) => valve === name),
      offline: this.#offline(this.schematic.valve_boards[name]),
    };
  }

  /** The share of a full load. Undefined unless just one load cell weighs it: several may each bear a part. */
  level({ name, full_kg }: Place): number | null | undefined {
    const [cell, another] = this.sensorsAt(name).filter(({ unit }) => unit === "kg");
    if (!cell || another || !full_kg) return undefined;
    const kg = trusted(cell);
    return kg === null ? null : (kg - (cell.reading?.tare ?? 0)) / full_kg;
  }

  /** Behind a check valve, a regulator or an orifice the pressure may be anything. */
  #joins({ name, kind, has_check_valve }: Link): boolean {
    if (has_check_valve || (kind !== "solenoid" && kind !== "ball")) return false;
    const { commanded, sensed, offline } = this.valve(name);
    return !offline && commanded === "open" && sensed === "open";
  }

  /** By place. One with a pressure sensor is never inferred, nor is a vessel, which takes time to follow. */
  pressures(): Map<string, Pressure> {
    const found = new Map<string, Pressure>();
    const unsensed = new Set<string>();
    for (const { name, kind } of this.schematic.places) {
      const gauges = this.sensorsAt(name).filter(({ unit }) => unit === "psi");
      const values = gauges.flatMap((gauge) => trusted(gauge) ?? []);
      const isOverMeop = gauges.some((gauge) => gauge.isOverMeop);
      if (values.length) found.set(name, { psi: Math.max(...values), isOverMeop, isInferred: false });
      if (!gauges.length && kind === "junction") unsensed.add(name);
    }
    const ways = this.schematic.links
      .filter((link) => this.#joins(link))
      .flatMap(({ inlet: a, outlet: b }) => [[a.place, b.place] as const, [b.place, a.place] as const]);
    const spread = (place: string, psi: number) => {
      for (const [from, to] of ways) {
        if (from !== place || !unsensed.delete(to)) continue;
        found.set(to, { psi, isOverMeop: false, isInferred: true });
        spread(to, psi);
      }
    };
    // The highest first, so that a line between two sensors errs on the safe side.
    for (const [place, { psi }] of [...found].toSorted(([, a], [, b]) => b.psi - a.psi)) spread(place, psi);
    return found;
  }
}
