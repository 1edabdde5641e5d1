import { useState } from "react";
import type { Status } from "../api/types";
import { once } from "../ui/clicks";
import { Panel } from "../ui/Panel";
import { Change } from "./Change";
import { Live, readingOf } from "./Live";
import { fine, parseNumber } from "./numbers";
import { decline, order } from "./orders";
import type { Sensor } from "./types";

interface Props {
  sensors: Sensor[];
  status: Status | null;
  simulated: boolean;
  shown: string | undefined;
  onShow: (name: string) => void;
}

function State({ sensor, status }: { sensor: Sensor; status: Status | null }) {
  const { calibrated, uncertainty, warnings, tare, fitted } = sensor;
  const fit = uncertainty === null ? "fitted" : `±${fine(uncertainty, sensor)} ${sensor.unit}`;
  const marks = [
    !calibrated && "uncalibrated",
    readingOf(status, sensor.name)?.extrapolated && "extrapolated",
    warnings.length > 0 && "warning",
  ];
  return (
    <>
      {calibrated && <span className="dim">{fitted ? fit : sensor.basis.split(" (")[0]} </span>}
      {tare !== null && "tared "}
      <span className="caution">{marks.filter(Boolean).join(" ")}</span>
    </>
  );
}

function Actions({ chosen }: { chosen: Sensor[] }) {
  const [typed, setTyped] = useState("");
  const sensors = chosen.map(({ name }) => name);
  const units = [...new Set(chosen.map(({ unit }) => unit))];
  const names = sensors.length > 3 ? `${sensors.length} sensors` : sensors.join(", ");
  const all = (can: (sensor: Sensor) => boolean) => chosen.length > 0 && chosen.every(can);
  const capture = async () => {
    const reference = parseNumber(typed);
    if (reference === null) return decline("Capture", "type the reference as a number, such as 1000 or 2.5");
    const what = `Capture ${reference} ${units[0]} on ${names}`;
    // A reference left in the box would be captured again at the next pressure.
    if (await order(what, "/api/calibration/capture", { sensors, reference })) setTyped("");
  };
  const actions: [string, boolean, (what: string) => unknown][] = [
    ["Zero", all((s) => s.can_be_zeroed), (what) => order(what, "/api/calibration/zero", { sensors })],
    [
      "Tare",
      all((s) => s.can_be_tared),
      (what) => order(what, "/api/calibration/tare", { sensors, on: true }),
    ],
    [
      "Untare",
      all((s) => s.tare !== null),
      (what) => order(what, "/api/calibration/tare", { sensors, on: false }),
    ],
    ["Clear", chosen.length > 0, (what) => order(what, "/api/calibration/clear", { sensors })],
  ];
  return (
    <div className="tools">
      <p className={units.length > 1 ? "caution" : "dim"}>
        {chosen.length ? `Ticked: ${names}` : "Tick the sensors to act on."}
        {units.length > 1 && ". Their units differ."}
      </p>
      <form
        className="line"
        onSubmit={(event) => {
          event.preventDefault();
          void capture();
        }}
      >
        <label>
          <span className="label">Reference</span>{" "}
          <input inputMode="decimal" size={9} value={typed} onChange={(e) => setTyped(e.target.value)} />
        </label>
        <span>{units.length === 1 && units[0]}</span>
        <Change type="submit" className="filled" disabled={units.length !== 1 || !typed}>
          Capture
        </Change>
      </form>
      <div className="line">
        {actions.map(([name, enabled, act]) => (
          <Change key={name} disabled={!enabled} onClick={once(() => act(`${name} ${names}`))}>
            {name}
          </Change>
        ))}
      </div>
    </div>
  );
}

export function Sensors({ sensors, status, simulated, shown, onShow }: Props) {
  const [ticked, setTicked] = useState<string[]>([]);
  const tick = (name: string, on: boolean) => {
    setTicked(on ? [...ticked, name] : ticked.filter((other) => other !== name));
    if (on) onShow(name);
  };
  const zeroAll = () => order("Zero every pressure sensor", "/api/calibration/zero", { sensors: [] });
  const trust = () => order("Trust the datasheets", "/api/calibration/trust", {});
  const tools = <Change onClick={once(zeroAll)}>Zero all pressures</Change>;
  return (
    <Panel title="Sensors" tools={tools}>
      <Actions chosen={sensors.filter(({ name }) => ticked.includes(name))} />
      <table>
        <thead>
          <tr>
            <th>Sensor</th>
            <th className="figure">Reading</th>
            <th>Status</th>
          </tr>
        </thead>
        <tbody>
          {sensors.map((sensor) => (
            <tr key={sensor.name}>
              <th scope="row">
                <div className="pick">
                  <input
                    type="checkbox"
                    aria-label={`Tick ${sensor.name}`}
                    checked={ticked.includes(sensor.name)}
                    onChange={(e) => tick(sensor.name, e.target.checked)}
                  />
                  <button
                    type="button"
                    aria-pressed={sensor.name === shown}
                    onClick={() => onShow(sensor.name)}
                  >
                    {sensor.valve?.name ?? sensor.name}
                  </button>
                </div>
              </th>
              <td className="figure">
                <Live sensor={sensor} status={status} />
              </td>
              <td>
                <State sensor={sensor} status={status} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {!sensors.length && <p className="empty dim">No sensor of this profile can be calibrated.</p>}
      {simulated && sensors.some(({ calibrated }) => !calibrated) && (
        <p className="line dim">
          Uncalibrated sensors are blind to redlines and scripts. For a rehearsal:
          <Change className="caution" onClick={once(trust)}>
            Trust the datasheets
          </Change>
        </p>
      )}
    </Panel>
  );
}
