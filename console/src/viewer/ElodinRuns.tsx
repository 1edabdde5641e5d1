/** The Diablo stack's runs that are not yet imported. */

import { Fragment, useEffect, useState } from "react";
import { usePolled } from "../live/polling";
import { formatDuration } from "../model/format";
import { matches } from "../model/search";
import { once } from "../ui/clicks";
import { Files } from "./Files";
import { Headings, Problem } from "./parts";
import { refresh, useAnswer, useChange } from "./requests";
import { formatDate, formatSize } from "./text";
import type { ElodinRun, ImportProgress } from "./types";

function Progress({ source, state, share }: ImportProgress) {
  return (
    <label>
      {state === "waiting" ? "Waiting" : `Importing ${Math.floor(share * 100)} %`}
      <progress aria-label={`Import of ${source}`} value={share} />
    </label>
  );
}

export function ElodinRuns({ search, mayChange }: { search: string; mayChange: boolean }) {
  const { value: runs, problem, loading } = useAnswer<ElodinRun[]>("/api/elodin");
  const imports = usePolled("/api/imports", mayChange && !!runs?.length) ?? [];
  const [change, refusal] = useChange();
  const [opened, setOpened] = useState<string | null>(null);
  const done = imports.filter(({ state }) => state === "done").length;
  useEffect(() => {
    if (done) refresh();
  }, [done]);

  const shown = (runs ?? []).filter((run) =>
    matches(search, run.id, formatDate(run.started_utc_ms), run.description, run.simulated && "simulated"),
  );
  const row = (run: ElodinRun) => {
    const url = `/api/elodin/${encodeURIComponent(run.id)}`;
    const progress = imports.find(({ source }) => source === run.id);
    const isBusy = progress && progress.state !== "failed" && (progress.state !== "done" || loading);
    return (
      <Fragment key={run.id}>
        <tr>
          <th>{run.id}</th>
          <td>{formatDate(run.started_utc_ms)}</td>
          <td className="length">{formatDuration(run.duration_s * 1000)}</td>
          <td className="size">{formatSize(run.size_bytes)}</td>
          <td className="kind">
            {run.simulated && <b className="tag filled caution">Simulated</b>}
            {run.has_config ? (
              <button
                type="button"
                aria-expanded={opened === run.id}
                onClick={() => setOpened(opened === run.id ? null : run.id)}
              >
                Config
              </button>
            ) : (
              <span
                className="caution"
                title="Its channels go by hardware identity. One can be given after the import."
              >
                No config snapshot
              </span>
            )}
          </td>
          <td className="wide">
            {run.description}
            <Problem>{progress?.problem}</Problem>
          </td>
          <td className="acts">
            {isBusy && <Progress {...progress} />}
            {mayChange && !isBusy && (
              <button type="button" onClick={once(() => change(`${url}/import`, { method: "POST" }))}>
                Import
              </button>
            )}
          </td>
        </tr>
        {opened === run.id && (
          <tr>
            <td className="wide" colSpan={7}>
              <Files url={url} file={null} />
            </td>
          </tr>
        )}
      </Fragment>
    );
  };

  return (
    <>
      <Problem>{problem ?? refusal}</Problem>
      {shown.length > 0 && (
        <table className="listing" aria-label="Elodin runs">
          <caption>Elodin runs, not yet imported</caption>
          <Headings kind="Snapshot" />
          <tbody>{shown.map(row)}</tbody>
        </table>
      )}
    </>
  );
}
