import { Files } from "./Files";
import { Problem } from "./parts";
import { runUrl, useAnswer } from "./requests";
import type { Difference, RunEntry } from "./types";
import type { TabProps } from "./view";

function Differences({ id, other }: { id: string; other: string }) {
  const { value, problem } = useAnswer<Difference>(
    runUrl(id, `/difference?${new URLSearchParams({ other })}`),
  );
  if (!value) return problem ? <Problem>{problem}</Problem> : <p className="loading dim">Loading</p>;
  const { files, calibrations } = value;
  const tones: Record<string, string> = { "@": "heading", " ": "dim", "-": "removed", "+": "added" };
  return (
    <section className="source difference" aria-label="Difference">
      <h3>Calibration, at each run's first T-0 or else its end</h3>
      {calibrations?.map(({ channel, text }) => (
        <p key={channel + text}>
          <b>{channel}</b> {text}
        </p>
      ))}
      {!calibrations?.length && (
        <p className="dim">
          {calibrations ? "No difference." : "Not known: an imported run keeps no curves."}
        </p>
      )}
      {!files.length && <h3>The profiles are the same</h3>}
      {files.map(({ name, text }) => (
        <div key={name}>
          <h3>{name}</h3>
          {text.split("\n").map((line, i) => (
            <p key={i} className={tones[line.charAt(0)]}>
              {line}
            </p>
          ))}
        </div>
      ))}
    </section>
  );
}

export function ConfigTab({ info: { entry }, view, change }: TabProps) {
  const runs = useAnswer<RunEntry[]>("/api/runs").value ?? [];
  const chooser = (
    <select
      aria-label="Compare with"
      value={view.compare ?? ""}
      onChange={({ target }) => change({ compare: target.value || null })}
    >
      <option value="">{view.compare ? "No comparison" : "Compare with another run"}</option>
      {runs
        .filter(({ id, status }) => id !== entry.id && status !== "unreadable")
        .map(({ id, description }) => (
          <option key={id} value={id}>
            {`${id} ${description.slice(0, 40)}`}
          </option>
        ))}
    </select>
  );
  return view.compare ? (
    <>
      <div className="tools">
        {chooser}
        <p>
          <span className="removed">- that run</span> <span className="added">+ this run</span>
        </p>
      </div>
      <Differences key={view.compare} id={entry.id} other={view.compare} />
    </>
  ) : (
    <Files url={runUrl(entry.id)} file={view.file} onFile={(file) => change({ file })}>
      {chooser}
    </Files>
  );
}
