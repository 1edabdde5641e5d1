import { useEffect, useRef, useState } from "react";
import { once } from "../ui/clicks";
import { Panel } from "../ui/Panel";
import { Change } from "./Change";
import { order, send } from "./orders";
import type { Match, Preview } from "./types";

const MAX_FILE_BYTES = 1024 * 1024;
const SKIP = "\n"; // no role can be called this
const TONES = { mapped: "", undecided: "caution", skipped: "dim", refused: "danger", unusable: "dim" };

type Mapping = Record<string, string | null>;

async function previewOf(file: File, mapping: Mapping): Promise<Preview> {
  const fault = (problem: string) => ({ problem, matches: [] });
  if (!file.size || file.size > MAX_FILE_BYTES) return fault("the file is empty, or over 1 MiB");
  try {
    const reply = await send<Preview>("/api/calibration/preview", {
      file: file.name,
      text: await file.text(),
      mapping,
    });
    return typeof reply === "string" ? fault(reply) : reply;
  } catch {
    return fault("the file could not be read, or the server did not answer");
  }
}

function Row({ match, onChoose }: { match: Match; onChoose: (sensor: string | null) => void }) {
  const { key, role, holds, state, sensor, note, suggestions, choices } = match;
  return (
    <li>
      <div className="row">
        <span>
          <b>{key}</b> {role} <span className="dim">({holds})</span>
        </span>
        {state !== "unusable" && (
          <select
            aria-label={`Sensor for ${key}`}
            value={sensor ?? (state === "skipped" ? SKIP : "")}
            onChange={({ target }) => onChoose(target.value === SKIP ? null : target.value)}
          >
            <option value="" disabled>
              Choose
            </option>
            <option value={SKIP}>Skip</option>
            {[...new Set([...suggestions, ...choices, ...(sensor ? [sensor] : [])])].map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
        )}
      </div>
      <p className={TONES[state]}>
        {state.toUpperCase()}
        {note && `: ${note}`}
        {state === "undecided" && suggestions.length > 0 && `; perhaps ${suggestions.join(" or ")}`}
      </p>
    </li>
  );
}

export function Import({ file, onClose }: { file: File; onClose: () => void }) {
  const [mapping, setMapping] = useState<Mapping>({});
  const [seen, setSeen] = useState<{ preview: Preview; mapping: Mapping } | null>(null);
  useEffect(() => {
    let wanted = true;
    void previewOf(file, mapping).then((preview) => wanted && setSeen({ preview, mapping }));
    return () => {
      wanted = false;
    };
  }, [file, mapping]);
  const title = useRef<HTMLParagraphElement>(null);
  useEffect(() => {
    title.current?.scrollIntoView({ block: "center" });
  }, []);
  const matches = seen?.preview.matches ?? [];
  const open = matches.filter(({ state }) => state === "undecided" || state === "refused");
  const count = matches.filter(({ state }) => state === "mapped").length;
  const skipRest = () =>
    setMapping({ ...mapping, ...Object.fromEntries(open.map(({ key }) => [key, null])) });
  const apply = async () => {
    const body = { file: file.name, text: await file.text(), mapping };
    if (await order(`Import ${file.name}`, "/api/calibration/import", body)) onClose();
  };

  return (
    <Panel title="Import">
      <p ref={title}>
        <b>{file.name}</b>
      </p>
      {seen?.preview.problem && <p className="danger">It cannot be imported: {seen.preview.problem}</p>}
      <ul className="list">
        {matches.map((match) => (
          <Row
            key={match.key}
            match={match}
            onChoose={(sensor) => setMapping({ ...mapping, [match.key]: sensor })}
          />
        ))}
      </ul>
      <div className="line">
        <Change
          className="filled"
          disabled={seen?.mapping !== mapping || open.length > 0 || !count}
          onClick={once(apply)}
        >
          Import {count}
        </Change>
        <button type="button" disabled={!open.length} onClick={skipRest}>
          Skip the rest
        </button>
        <button type="button" onClick={onClose}>
          Cancel
        </button>
      </div>
    </Panel>
  );
}
