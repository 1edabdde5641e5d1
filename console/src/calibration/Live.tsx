import type { Status } from "../api/types";
import { fine } from "./numbers";
import type { Sensor } from "./types";

export function readingOf(status: Status | null, name: string) {
  return status?.readings.find((reading) => reading.name === name);
}

/** The gross value, to the precision of a calibration. */
export function Live({ sensor, status }: { sensor: Sensor; status: Status | null }) {
  const reading = readingOf(status, sensor.name);
  if (reading?.value == null || !Number.isFinite(reading.value)) {
    return <span className="caution">{reading ? (reading.problem ?? "no value") : "no live data"}</span>;
  }
  return (
    <span className={reading.calibrated ? "" : "caution"}>
      <b>{fine(reading.value, sensor)}</b> {sensor.unit}
    </span>
  );
}
