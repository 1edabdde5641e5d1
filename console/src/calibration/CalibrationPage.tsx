import "./calibration.css";
import { useRef, useState } from "react";
import { usePolled } from "../live/polling";
import type { StandProps } from "../panels/props";
import { useControlRefusal } from "../people/rights";
import { Guard } from "../ui/Guard";
import { Detail } from "./Detail";
import { Import } from "./Import";
import { History, Result, Sets } from "./Records";
import { Sensors } from "./Sensors";
import type { Overview } from "./types";

export function CalibrationPage({ stand, status }: StandProps) {
  const polled = usePolled("/api/calibration");
  // A missed poll must not take away what has been ticked and typed.
  const kept = useRef<Overview | null>(null);
  kept.current = polled ?? kept.current;
  const [shown, setShown] = useState("");
  const [upload, setUpload] = useState<{ file: File; atMs: number } | null>(null);
  const refusal = useControlRefusal();
  if (!kept.current) return <p className="loading dim">Loading</p>;
  const { problem, sensors, sets, history } = kept.current;
  const sensor = sensors.find(({ name }) => name === shown) ?? sensors[0];

  return (
    <main className="calibration-page">
      <div className="column">
        {problem && <b className="filled danger banner">{problem}</b>}
        {refusal && <p className="banner dim">Read only: {refusal}.</p>}
        {!polled && (
          <b className="filled caution banner">The server does not answer. This may be out of date.</b>
        )}
        <Sensors
          sensors={sensors}
          status={status}
          simulated={stand.simulated}
          shown={sensor?.name}
          onShow={setShown}
        />
      </div>
      <div className="column">
        <Guard key={sensor?.name} name="The calibration">
          {!upload && sensor && <Detail sensor={sensor} status={status} />}
        </Guard>
        {upload && <Import key={upload.atMs} file={upload.file} onClose={() => setUpload(null)} />}
      </div>
      <div className="column">
        <Result />
        <History history={history} />
        <Sets sets={sets} onFile={(file) => setUpload({ file, atMs: performance.now() })} />
      </div>
    </main>
  );
}
