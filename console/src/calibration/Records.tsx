import { useRef, useState } from "react";
import { ANSWER_TONES } from "../live/commands";
import { useStore } from "../live/store";
import { once } from "../ui/clicks";
import { FileInput } from "../ui/FileInput";
import { Panel } from "../ui/Panel";
import { Change } from "./Change";
import { when } from "./numbers";
import { answer, order } from "./orders";
import type { Overview, SensorResult } from "./types";

/** What needs a look comes first, since a long list scrolls. */
function trouble({ done, settled, warnings }: SensorResult): number {
  return done ? Number(settled === false || !!warnings?.length) : 2;
}

export function Result() {
  const last = useStore(answer);
  const results = (last?.results ?? []).toSorted((a, b) => trouble(b) - trouble(a));
  // A lone refusal is the reason itself.
  const listed = last?.outcome === "done" || results.length > 1 ? results : [];
  const partly = last?.outcome === "done" && results.some(({ done }) => !done);
  return (
    <Panel title="Result">
      <div role="status" className={last ? "" : "dim"}>
        {last ? (
          <b className={partly ? "caution" : ANSWER_TONES[last.outcome]}>
            {last.what}: {last.outcome.toUpperCase()}
            {last.reason && `, ${last.reason}`}
          </b>
        ) : (
          "Each action is answered here."
        )}
        <ul className="list">
          {listed.map(({ sensor, done, text, settled, warnings }) => (
            <li key={sensor} className={done ? "" : "danger"}>
              <b>{sensor}</b>: {done || "REFUSED, "}
              {text}. {settled && <span className="dim">Settled. </span>}
              <span className="caution">
                {settled === false && "NOT SETTLED. "}
                {warnings?.join(" ")}
              </span>
            </li>
          ))}
        </ul>
      </div>
    </Panel>
  );
}

export function History({ history }: Pick<Overview, "history">) {
  const [last] = history;
  const undo = () => order("Undo", "/api/calibration/undo", { time_s: last?.time_s ?? null });
  const tools = (
    <Change disabled={!last} onClick={once(undo)}>
      Undo
    </Change>
  );
  return (
    <Panel title="History" tools={tools}>
      {!last && <p className="dim">Nothing to undo.</p>}
      <ol className="list">
        {history.map(({ what, sender, time_s }) => (
          <li key={time_s}>
            {what}
            <p className="dim">
              {when(time_s)}, {sender}
            </p>
          </li>
        ))}
      </ol>
    </Panel>
  );
}

export function Sets({ sets, onFile }: Pick<Overview, "sets"> & { onFile: (file: File) => void }) {
  const [typed, setTyped] = useState("");
  const chooser = useRef<HTMLInputElement>(null);
  const picker = (
    <>
      <Change onClick={() => chooser.current?.click()}>Import a file</Change>
      <FileInput ref={chooser} aria-label="File to import" accept=".json,.csv" onFile={onFile} />
    </>
  );
  return (
    <Panel title="Sets" tools={picker}>
      <form
        className="row"
        onSubmit={async (event) => {
          event.preventDefault();
          if (await order(`Save the set ${typed}`, "/api/calibration/save-set", { name: typed }))
            setTyped("");
        }}
      >
        <input
          aria-label="Set name"
          placeholder="Name"
          value={typed}
          onChange={(e) => setTyped(e.target.value)}
        />
        <Change type="submit" disabled={!typed.trim()}>
          Save set
        </Change>
      </form>
      <ul className="list">
        {sets.map(({ name, time_s, sensors }) => (
          <li key={name}>
            <div className="row">
              <b>{name}</b>
              {(["Load", "Delete"] as const).map((verb) => (
                <Change
                  key={verb}
                  aria-label={`${verb} ${name}`}
                  onClick={once(() =>
                    order(
                      `${verb} the set ${name}`,
                      `/api/calibration/${verb === "Load" ? "load" : "delete"}-set`,
                      { name },
                    ),
                  )}
                >
                  {verb}
                </Change>
              ))}
            </div>
            <p className="dim">
              {when(time_s)}, {sensors.length} {sensors.length === 1 ? "sensor" : "sensors"}
            </p>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
