import { type ReactNode, useState } from "react";
import { formatDuration } from "../model/format";
import { matches } from "../model/search";
import { once } from "../ui/clicks";
import { Link } from "../ui/navigation";
import { Filters, Lists, Pager } from "./campaign/Filters";
import { spanOf, useQuery } from "./campaign/query";
import { ElodinRuns } from "./ElodinRuns";
import { Description, Headings, Marks, marksOf, Problem, pageUrl, Switch } from "./parts";
import { type Loaded, runUrl, useAnswer, useChange } from "./requests";
import { formatDate, formatSize } from "./text";
import type { RunEntry } from "./types";

const PAGE_ROWS = 100;

export function found(runs: RunEntry[] | null, search: string): RunEntry[] {
  return (runs ?? []).filter((run) => {
    const marks = marksOf(run).map(([text]) => text);
    return matches(
      search,
      run.id,
      formatDate(run.started_utc_ms),
      run.stand,
      run.profile,
      run.description,
      run.source,
      ...marks,
    );
  });
}

function filtered(runs: RunEntry[] | null, query: URLSearchParams): RunEntry[] {
  const [since, before] = spanOf(query);
  const fits = (key: string, own: string) => (query.get(key) ?? own).toLowerCase() === own.toLowerCase();
  return found(runs, query.get("search") ?? "").filter(
    (run) =>
      fits("stand", run.stand) &&
      fits("profile", run.profile) &&
      (fits("show", "both") || fits("show", run.simulated ? "simulated" : "real")) &&
      !(since && run.started_utc_ms < since.getTime()) &&
      !(before && run.started_utc_ms >= before.getTime()),
  );
}

function Runs({
  discarded,
  answer,
  mayChange,
}: {
  discarded: boolean;
  answer: Loaded<RunEntry[]>;
  mayChange: boolean;
}) {
  const { value: runs, problem } = answer;
  const [query] = useQuery();
  const skip = Number(query.get("skip")) || 0;
  const [change, refusal] = useChange();
  const [undoable, setUndoable] = useState<string | null>(null);
  const move = async (id: string, back: boolean) => {
    const done = await change(runUrl(id, back ? "/restore" : "/discard"), { method: "POST" });
    if (done) setUndoable(back ? null : id);
  };
  const shown = filtered(runs, query);
  const none = discarded ? "Nothing has been discarded." : "No runs yet. Each start of a stand records one.";

  return (
    <>
      <Problem>{problem ?? refusal}</Problem>
      <Pager count={shown.length} size={PAGE_ROWS} />
      <table className="listing" aria-label={discarded ? "Discarded runs" : "Runs"}>
        <Headings kind="Stand, profile" />
        <tbody>
          {shown.slice(skip, skip + PAGE_ROWS).map((run) => (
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
                {!run.source && [...new Set([run.stand, run.profile])].join(", ")}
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

function Shelf({
  discarded,
  mayChange,
  children,
}: {
  discarded: boolean;
  mayChange: boolean;
  children: ReactNode;
}) {
  const answer = useAnswer<RunEntry[]>(`/api/runs?discarded=${discarded}`);
  const names = (key: "stand" | "profile") =>
    [...new Set(answer.value?.map((run) => run[key]))].filter(Boolean).sort();
  return (
    <>
      <Filters what="runs" stands={names("stand")} profiles={names("profile")} reality="both">
        {children}
      </Filters>
      <Runs discarded={discarded} answer={answer} mayChange={mayChange} />
    </>
  );
}

export function RunList({ mayChange }: { mayChange: boolean }) {
  const isArchive = useAnswer<string | null>("/api/archive").value;
  const [query, change] = useQuery();
  const discarded = query.has("discarded");
  const turn = (on: boolean) => change({ discarded: on ? "true" : null });
  return (
    <main className="viewer run-list">
      <Lists />
      <Shelf key={`${discarded}`} discarded={discarded} mayChange={mayChange}>
        {!isArchive && (
          <Switch label="Which runs" choices={["Kept", "Discarded"]} on={discarded} onChange={turn} />
        )}
      </Shelf>
      {!discarded && <ElodinRuns search={query.get("search") ?? ""} mayChange={mayChange} />}
    </main>
  );
}
