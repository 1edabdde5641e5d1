import { useState } from "react";
import { formatDuration } from "../model/format";
import { once } from "../ui/clicks";
import { Link } from "../ui/navigation";
import { ElodinRuns } from "./ElodinRuns";
import { Description, Headings, Marks, marksOf, Problem, pageUrl, Search, Switch } from "./parts";
import { refresh, runUrl, useAnswer, useChange } from "./requests";
import { formatDate, formatSize, matches } from "./text";
import type { RunEntry } from "./types";

export function found(runs: RunEntry[] | null, search: string): RunEntry[] {
  return (runs ?? []).filter((run) => {
    const marks = marksOf(run).map(([text]) => text);
    return matches(
      search,
      run.id,
      formatDate(run.started_utc_ms),
      run.profile,
      run.description,
      run.source,
      ...marks,
    );
  });
}

function Runs({ discarded, search, mayChange }: { discarded: boolean; search: string; mayChange: boolean }) {
  const { value: runs, problem } = useAnswer<RunEntry[]>(`/api/runs?discarded=${discarded}`);
  const [change, refusal] = useChange();
  const [undoable, setUndoable] = useState<string | null>(null);
  const move = async (id: string, back: boolean) => {
    const done = await change(runUrl(id, back ? "/restore" : "/discard"), { method: "POST" });
    if (done) setUndoable(back ? null : id);
  };
  const shown = found(runs, search);
  const none = discarded ? "Nothing has been discarded." : "No runs yet. Each start of a stand records one.";

  return (
    <>
      <Problem>{problem ?? refusal}</Problem>
      <table className="listing" aria-label={discarded ? "Discarded runs" : "Runs"}>
        <Headings kind="Profile" />
        <tbody>
          {shown.map((run) => (
            <tr key={run.id}>
              <th>
                {discarded || run.status === "unreadable" ? (
                  run.id
                ) : (
                  <Link href={pageUrl(run.id)}>{run.id}</Link>
                )}
                {run.source && <p className="dim">{run.source}</p>}
              </th>
              <td>{run.status !== "unreadable" && formatDate(run.started_utc_ms)}</td>
              <td className="length">
                {run.status !== "unreadable" && formatDuration(run.duration_s * 1000)}
              </td>
              <td className="size">{formatSize(run.size_bytes)}</td>
              <td className="kind">
                <Marks run={run} />
                {!run.source && run.profile}
              </td>
              <td className="wide">
                {discarded || run.status === "unreadable" ? run.description : <Description run={run} />}
                {run.version && <p className="dim">{run.version}</p>}
                {!run.has_config && <p className="caution">No config snapshot</p>}
                {run.problem && <p className="danger">{run.problem}</p>}
              </td>
              <td className="acts">
                {mayChange && run.status !== "live" && (
                  <button type="button" onClick={once(() => move(run.id, discarded))}>
                    {discarded ? "Restore" : "Discard"}
                  </button>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {!shown.length && !problem && (
        <p className="loading dim">{!runs ? "Loading" : runs.length ? "No run matches the search." : none}</p>
      )}
      {undoable && (
        <p className="undo" role="status">
          Discarded {undoable}. Nothing is deleted.{" "}
          <button type="button" onClick={() => move(undoable, true)}>
            Undo
          </button>
        </p>
      )}
    </>
  );
}

export function RunList({ mayChange }: { mayChange: boolean }) {
  const [search, setSearch] = useState("");
  const [discarded, setDiscarded] = useState(false);
  return (
    <main className="viewer run-list">
      <div className="tools">
        <Search label="Search runs" value={search} onChange={setSearch} />
        <Switch label="Which runs" choices={["Kept", "Discarded"]} on={discarded} onChange={setDiscarded} />
        <button type="button" onClick={refresh}>
          Refresh
        </button>
      </div>
      <Runs key={`${discarded}`} discarded={discarded} search={search} mayChange={mayChange} />
      {!discarded && <ElodinRuns search={search} mayChange={mayChange} />}
    </main>
  );
}
