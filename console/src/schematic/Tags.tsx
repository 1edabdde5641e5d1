/** The words beside a symbol. Their size never changes, since the drawing is laid out once. */

import type { ReactNode } from "react";
import { marksOf } from "../model/bars";
import { formatValue } from "../model/format";
import type { LiveSensor, LiveValve } from "./live";

function remarkOf({ reading, offline, isOverMeop }: LiveSensor): string {
  if (!reading) return "No live data";
  if (reading.value === null) return offline ?? reading.problem?.split(" for ")[0] ?? "";
  const words = marksOf(reading).map(({ word }) => word);
  return (isOverMeop ? [">MEOP", ...words] : words).join(" ");
}

export function SensorTag({ sensor, place }: { sensor: LiveSensor; place?: string }) {
  const { name, unit, reading, offline, isOverMeop } = sensor;
  const value = reading?.value ?? null;
  const isDoubtful = value === null || !reading?.calibrated;
  const tone = offline ? "offline dim" : isOverMeop ? "danger" : isDoubtful ? "caution" : "";
  const marks = remarkOf(sensor);
  return (
    <fieldset className="sensor" aria-label={name}>
      <div className={`gauge ${tone}`}>
        {name.toLowerCase() !== place?.toLowerCase() && <p className="dim">{name}</p>}
        <b className="line">
          {value === null ? "Unknown" : `${formatValue(value - (reading?.tare ?? 0), unit)} ${unit}`}
        </b>
      </div>
      <p className={`line word ${isOverMeop ? "danger" : "caution"}`} title={reading?.problem ?? marks}>
        {marks}
      </p>
    </fieldset>
  );
}

function noteOf({ status, offline }: LiveValve): [tone: string, text: string] {
  if (offline) return ["caution", offline];
  if (status?.mismatch) return ["filled danger", "Mismatch"];
  if (status?.trial_ua) return ["caution", `${(status.trial_ua / 1000).toFixed(2)} mA`];
  if (status?.duty != null) return ["", `Duty ${Math.round(status.duty * 100)} %`];
  if (status?.waiting) return ["", status.waiting === "open" ? "Will open" : "Will close"];
  return ["caution", status?.manual ? "Manual" : ""];
}

const SWITCHED = { open: "on", closed: "off", between: "between" };

export function ValveTag({
  valve,
  isIgniter,
  symbol,
}: {
  valve: LiveValve;
  isIgniter?: boolean;
  symbol?: ReactNode;
}) {
  const { name, status, commanded, sensed, hasFeedback, offline } = valve;
  const [tone, note] = noteOf(valve);
  const word = (position: LiveValve["sensed"]) => (
    <span className={offline ? "" : (position ?? "caution")}>
      {position ? (isIgniter ? SWITCHED[position] : position) : "unknown"}
    </span>
  );
  return (
    <fieldset
      className={`valve ${offline ? "offline dim" : status?.mismatch ? "danger" : ""}`}
      aria-label={name}
    >
      <p className="name">{name}</p>
      {symbol}
      <p className="line word">
        <span className="dim">Cmd </span>
        {commanded === "between" ? <b>{status?.duty == null ? "trial" : "pulsed"}</b> : word(commanded)}
      </p>
      <p className="line word">
        <span className="dim">Sns </span>
        {hasFeedback ? word(sensed) : <span className="dim">none</span>}
      </p>
      <p className={`line word note ${tone}`}>{note}</p>
    </fieldset>
  );
}
