import { useState } from "react";
import type { Status } from "../api/types";
import { once } from "../ui/clicks";
import { Panel } from "../ui/Panel";
import { BallValve } from "./BallValve";
import { Change } from "./Change";
import { Graphs } from "./Graphs";
import { Live, readingOf } from "./Live";
import { fine, when } from "./numbers";
import { order } from "./orders";
import type { Sensor } from "./types";

function Points({ sensor }: { sensor: Sensor }) {
  if (!sensor.points.length) return <p className="empty dim">No points yet.</p>;
  const remove = (number: number, time_s: number) =>
    order(`Remove point ${number} of ${sensor.name}`, "/api/calibration/remove-point", {
      sensor: sensor.name,
      number,
      time_s,
    });
  return (
    <table aria-label="Points">
      <thead>
        <tr>
          <th>No.</th>
          <th className="figure">Reference</th>
          <th className="figure wide">Code</th>
          <th className="figure">Residual</th>
          <th className="wide">Captured</th>
          <th>Note</th>
          <td />
        </tr>
      </thead>
      <tbody>
        {sensor.points.map((point, index) => (
          <tr key={`${point.time_s} ${point.code}`}>
            <th scope="row">{index + 1}</th>
            <td className="figure">{point.reference}</td>
            <td className="figure wide dim">{Number(point.code.toPrecision(10))}</td>
            <td className="figure">{fine(point.residual, sensor)}</td>
            <td className="wide dim">{when(point.time_s)}</td>
            <td className="caution note">
              {[!point.settled && "not settled", point.outlier && "outlier"].filter(Boolean).join(", ")}
            </td>
            <td className="last">
              <Change
                aria-label={`Remove point ${index + 1}`}
                onClick={once(() => remove(index + 1, point.time_s))}
              >
                Remove
              </Change>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function uncertaintyOf(sensor: Sensor): string {
  if (sensor.uncertainty === null) return "unknown until it has more points than its curve needs";
  const percent = (100 * sensor.uncertainty) / Math.max(...sensor.span.map(Math.abs));
  const share = `${Number(percent.toPrecision(2))} % of full scale`;
  return `±${fine(sensor.uncertainty, sensor)} ${sensor.unit} at 95 %, ${share}`;
}

export function Detail({ sensor, status }: { sensor: Sensor; status: Status | null }) {
  const [whole, setWhole] = useState(false);
  const { name, entity, span, unit, model, basis, calibrated, fitted, tare, valve } = sensor;
  const value = readingOf(status, name)?.value ?? null;
  const net =
    tare !== null && value !== null ? `, so ${fine(value - tare, sensor)} ${unit} is displayed` : "";
  const facts = [
    ["Sensor", `${entity}, ${span[0]} to ${span[1]} ${unit}${valve ? "" : `, model ${model}`}`],
    ["Curve", calibrated ? basis : `${basis}; uncalibrated until it has two references`],
    ["Uncertainty", fitted && uncertaintyOf(sensor)],
    ["Tare", tare !== null && `${fine(tare, sensor)} ${unit}${net}`],
  ];
  const zoom = fitted && (
    <div className="choices">
      {[false, true].map((choice) => (
        <button
          key={`${choice}`}
          type="button"
          aria-pressed={choice === whole}
          onClick={() => setWhole(choice)}
        >
          {choice ? "Whole range" : "Its points"}
        </button>
      ))}
    </div>
  );
  return (
    <Panel title="Calibration" tools={zoom}>
      <h3 className="row headline">
        {valve?.name ?? name}
        <output aria-label="Reading">
          <Live sensor={sensor} status={status} />
        </output>
      </h3>
      <dl className="facts">
        {facts.map(
          ([label, text]) =>
            text && (
              <div key={`${label}`}>
                <dt className="label dim">{label}</dt>
                <dd className={label === "Curve" && !calibrated ? "caution" : ""}>{text}</dd>
              </div>
            ),
        )}
      </dl>
      {sensor.warnings.map((warning) => (
        <p key={warning} className="caution">
          {warning}
        </p>
      ))}
      {valve ? (
        <BallValve key={`${name} ${valve.closed_ma} ${valve.open_ma}`} valve={valve} status={status} />
      ) : (
        <>
          <Graphs sensor={sensor} value={value} whole={whole} />
          <Points sensor={sensor} />
        </>
      )}
    </Panel>
  );
}
