/** What an answer about all runs leaves out, and the work on that. */

import { useEffect, useState } from "react";
import { sleep } from "../../live/sleep";
import { useExport } from "../download";
import { Problem } from "../parts";
import { refresh, send } from "../requests";
import type { Scope, Work } from "../types";
import { useQuery } from "./query";

const POLL_MS = 700;
const POLLS_PER_REFRESH = 6;

/** Loads the page again as the work goes on, and when it ends. */
function useWork(scope: Scope): Work | null {
  const [work, setWork] = useState<Work | null>(null);
  useEffect(() => {
    if (!scope.pending) return;
    const left = new AbortController();
    const follow = async () => {
      for (let polls = 1; ; polls++) {
        await sleep(POLL_MS);
        const now = await send<Work>("/api/campaign/work", {}, left.signal);
        setWork(now);
        if (now.problem) return;
        if (!now.running || (polls >= POLLS_PER_REFRESH && !now.waits_for)) return refresh();
      }
    };
    follow().catch((error) => left.signal.aborted || setWork({ problem: error.message } as Work));
    return () => left.abort();
  }, [scope]);
  return scope.pending ? work : null;
}

export function Coverage({ scope }: { scope: Scope }) {
  const [query, change] = useQuery();
  const work = useWork(scope);
  const total = scope.runs + scope.pending;
  const done = Math.max(scope.runs, work?.total ? total - work.total + work.done : 0);
  return (
    <>
      <Problem>{work?.problem && `Not worked out: ${work.problem}`}</Problem>
      {scope.pending > 0 && (
        <div className="notice caution" role="status">
          Incomplete: this covers {scope.runs} of {total} runs.{" "}
          {work?.waits_for
            ? `The rest wait while ${work.waits_for} is burning.`
            : !work?.problem && "The rest are being worked out."}
          <progress aria-label="Runs worked out" value={done} max={total} />
        </div>
      )}
      {scope.reality !== "real" && (
        <p className="notice caution">
          <b className="tag filled caution">Simulated</b>
          {scope.reality === "both" ? "Real and simulated runs are shown together." : "None of this is real."}
        </p>
      )}
      {scope.hidden > 0 && !query.has("show") && (
        <p className="notice dim">
          Simulated runs that match are left out.{" "}
          <button type="button" onClick={() => change({ show: "both" })}>
            Show them too
          </button>
        </p>
      )}
      {scope.troubles.length > 0 && (
        <details className="notice" open={scope.troubles.length < 4}>
          <summary className="danger">Some runs cannot be read in full</summary>
          {scope.troubles.map((text) => (
            <p key={text}>{text}</p>
          ))}
        </details>
      )}
    </>
  );
}

export function Csv({ query, scope }: { query: URLSearchParams; scope: Scope | undefined }) {
  const [download, problem] = useExport();
  return (
    <>
      <button
        type="button"
        disabled={!scope || scope.pending > 0}
        onClick={() => download(`/api/campaign/csv?${query}`)}
      >
        CSV
      </button>
      <Problem>{problem}</Problem>
    </>
  );
}
