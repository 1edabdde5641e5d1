import { useState } from "react";
import type { Status } from "../api/types";
import { once } from "../ui/clicks";
import { Change } from "./Change";
import { parseNumber } from "./numbers";
import { decline, order } from "./orders";
import type { BallValve as Valve } from "./types";

function Current({ label, text, onType }: { label: string; text: string; onType: (text: string) => void }) {
  return (
    <label>
      <span className="label">{label}</span>{" "}
      <input inputMode="decimal" size={6} value={text} onChange={(e) => onType(e.target.value)} /> mA
    </label>
  );
}

export function BallValve({ valve, status }: { valve: Valve; status: Status | null }) {
  const [closed, setClosed] = useState(`${valve.closed_ma}`);
  const [open, setOpen] = useState(`${valve.open_ma}`);
  const [trial, setTrial] = useState("");
  const { name } = valve;
  const live = status?.valves.find((each) => each.name === name);
  const ends = [
    ["closed", valve.closed_code],
    ["open", valve.open_code],
  ] as const;

  const save = () => {
    const [what, closed_ma, open_ma] = [
      `Set the currents of ${name}`,
      parseNumber(closed),
      parseNumber(open),
    ];
    if (closed_ma === null || open_ma === null) return decline(what, "type both currents as numbers");
    void order(what, "/api/calibration/drive", { valve: name, closed_ma, open_ma });
  };
  const drive = () => {
    const ma = parseNumber(trial);
    if (ma === null) return decline(`Try a current on ${name}`, "type the current as a number");
    void order(`Try ${ma} mA on ${name}`, "/api/calibration/trial", { valve: name, ma });
  };
  const stop = () => order(`End the trial on ${name}`, "/api/calibration/trial", { valve: name, ma: null });

  return (
    <div className="ball">
      <h3>End points</h3>
      <p className="dim">
        Put the valve at an end, then capture it. It is commanded {live?.commanded ?? "nowhere yet"}.
      </p>
      {ends.map(([end, code]) => (
        <p key={end} className="line">
          <Change
            onClick={once(() =>
              order(`Capture the ${end} end of ${name}`, "/api/calibration/end", { valve: name, end }),
            )}
          >
            Capture {end}
          </Change>
          {code === null ? <span className="dim">not captured</span> : `code ${code.toFixed(1)}`}
        </p>
      ))}
      <h3>Drive currents</h3>
      <p className="dim">Setting them can MOVE the valve, so it needs the boot state or Debug.</p>
      <div className="line">
        <Current label="Closed" text={closed} onType={setClosed} />
        <Current label="Open" text={open} onType={setOpen} />
        <Change onClick={once(save)}>Set currents</Change>
      </div>
      <h3>Trial current</h3>
      <p className={live?.trial_ua ? "caution" : "dim"}>
        {live?.trial_ua
          ? `Driven with ${live.trial_ua / 1000} mA, whatever it is commanded.`
          : "This MOVES the valve. It needs Debug, which is on the stand's page."}
      </p>
      <div className="line">
        <Current label="Trial" text={trial} onType={setTrial} />
        <Change className="caution" disabled={!status?.debug} onClick={once(drive)}>
          Drive the valve
        </Change>
        <Change disabled={!live?.trial_ua} onClick={once(stop)}>
          End trial
        </Change>
      </div>
    </div>
  );
}
