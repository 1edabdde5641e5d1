/** Small widgets that the viewer's pages share. */

import type { ReactNode } from "react";
import { jsonRequest } from "../api/json";
import { runUrl, useChange } from "./requests";
import type { RunEntry } from "./types";

export function pageUrl(id: string): string {
  return `/runs/${encodeURIComponent(id)}`;
}

export function Problem({ children }: { children: ReactNode }) {
  return (
    children && (
      <p className="problem danger" role="alert">
        {children}
      </p>
    )
  );
}

export function Search({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (text: string) => void;
}) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}

interface SwitchProps {
  label: string;
  choices: [off: string, on: string];
  on: boolean;
  onChange: (on: boolean) => void;
}

export function Switch({ label, choices, on, onChange }: SwitchProps) {
  return (
    <fieldset className="choices" aria-label={label}>
      {choices.map((choice, i) => (
        <button key={choice} type="button" aria-pressed={on === !!i} onClick={() => onChange(!!i)}>
          {choice}
        </button>
      ))}
    </fieldset>
  );
}

/** Of both tables of runs, so that their columns line up. */
export function Headings({ kind }: { kind: string }) {
  return (
    <thead>
      <tr>
        <th className="id">Run</th>
        <th className="date">Started, local time</th>
        <th className="length">Duration</th>
        <th className="size">Size</th>
        <th className="kind">{kind}</th>
        <th>Description</th>
        <th className="acts" />
      </tr>
    </thead>
  );
}

export function marksOf({ simulated, status, source }: RunEntry): [text: string, tone: string][] {
  const tones = { live: "filled", interrupted: "caution", unreadable: "danger" };
  const marks: ([string, string] | false)[] = [
    simulated && ["Simulated", "filled caution"],
    status !== "finished" && [status, tones[status]],
    source !== null && ["Imported", "dim"],
  ];
  return marks.filter((mark) => mark !== false);
}

export function Marks({ run }: { run: RunEntry }) {
  return marksOf(run).map(([text, tone]) => (
    <b key={text} className={`tag ${tone}`}>
      {text}
    </b>
  ));
}

/** Saved on Enter or on leaving it. What was typed stays if it could not be saved. */
export function Description({ run }: { run: RunEntry }) {
  const [change, problem] = useChange();
  const save = (text: string) =>
    text !== run.description && change(runUrl(run.id, "/description"), jsonRequest("PUT", { text }));
  if (run.archived) return <p className="description">{run.description}</p>;
  return (
    <div className="description">
      <input
        key={run.description}
        aria-label={`Description of ${run.id}`}
        placeholder="Add a description"
        title={run.description}
        maxLength={120}
        defaultValue={run.description}
        onBlur={({ target }) => save(target.value)}
        onKeyDown={({ key, currentTarget }) => {
          if (key === "Escape") currentTarget.value = run.description;
          if (key === "Escape" || key === "Enter") currentTarget.blur();
        }}
      />
      <Problem>{problem && `Not saved: ${problem}`}</Problem>
    </div>
  );
}
