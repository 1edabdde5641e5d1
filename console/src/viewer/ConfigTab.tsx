/** A run's profile, and how it differs from another's. */

import { type ReactNode, useState } from "react";
import { Problem, Search } from "./parts";
import { runUrl, useAnswer } from "./requests";
import { filteredLines } from "./text";
import type { Difference, ProfileFile, RunEntry } from "./types";
import type { TabProps } from "./view";

/** `navigator.clipboard` is absent on a page that came by plain HTTP from another machine. */
function copy(text: string): boolean {
  const put = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", put);
  const done = document.execCommand("copy");
  document.removeEventListener("copy", put);
  return done;
}

interface FilesProps {
  url: string;
  file: string | null;
  onFile?: (name: string) => void;
  children?: ReactNode;
}

export function Files({ url, file, onFile, children }: FilesProps) {
  const { value: files, problem, loading } = useAnswer<ProfileFile[]>(`${url}/files`);
  const [search, setSearch] = useState("");
  const [copied, setCopied] = useState<string | null>(null);
  const shown = files?.find(({ name }) => name === file) ?? files?.[0];
  if (problem) return <Problem>{problem}</Problem>;
  if (!shown)
    return <p className="loading dim">{loading ? "Loading" : "This run has no config snapshot."}</p>;
  const lines = filteredLines(shown.name, shown.text, search);
  return (
    <>
      <div className="tools">
        {onFile && (
          <select aria-label="File" value={shown.name} onChange={({ target }) => onFile(target.value)}>
            {files?.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
        <Search label="Filter lines" value={search} onChange={setSearch} />
        <button
          type="button"
          title="The whole file"
          onClick={() => setCopied(copy(shown.text) ? "Copied" : "Not copied")}
          onBlur={() => setCopied(null)}
        >
          {copied ?? "Copy"}
        </button>
        <a className="button" href={`${url}/config?${new URLSearchParams({ file: shown.name })}`} download>
          Download
        </a>
        {children}
      </div>
      <section className="source" aria-label={shown.name}>
        {lines.map(({ number, text, isHeading }) => (
          <p key={number} className={isHeading ? "heading" : undefined} data-number={number}>
            {text}
          </p>
        ))}
        {!lines.length && <p className="dim">No line holds that.</p>}
      </section>
    </>
  );
}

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
