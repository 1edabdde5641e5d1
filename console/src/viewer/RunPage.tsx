import { useMemo, useState } from "react";
import { formatDuration } from "../model/format";
import { Guard } from "../ui/Guard";
import { go, Link } from "../ui/navigation";
import { ConfigTab } from "./ConfigTab";
import { CLOCKS } from "./layers";
import { PlotTab } from "./PlotTab";
import { Description, Marks, Problem, pageUrl } from "./parts";
import { refresh, runUrl, useAnswer, useChange } from "./requests";
import { formatDate } from "./text";
import type { RunInfo } from "./types";
import { type ChangeView, searchOf, viewOf } from "./view";

const TABS = { Plot: "", Config: "config", Report: "report" };

function ReportTab({ id }: { id: string }) {
  const [loaded, setLoaded] = useState(false);
  return (
    <>
      <div className="tools">
        <a className="button" href={runUrl(id, "/report?download=true")} download>
          Download
        </a>
        {!loaded && <p className="dim">Working out the report</p>}
      </div>
      <iframe title="Report" src={runUrl(id, "/report")} onLoad={() => setLoaded(true)} />
    </>
  );
}

/** What an import has to say, and the way to give it the snapshot that it lacks. */
function Notes({ info: { entry, channels }, mayChange }: { info: RunInfo; mayChange: boolean }) {
  const [change, problem] = useChange();
  if (!entry.source) return null;
  const clocks = Object.entries(CLOCKS).flatMap(([clock, [, words]]) => {
    const timed = channels.filter((channel) => channel.field === "value" && channel.clock === clock);
    return timed.length ? `Timed by ${words}: ${timed.map(({ name }) => name).join(", ")}` : [];
  });
  return (
    <div className="tools run-notes">
      <details>
        <summary className={entry.notes.length ? "caution" : "dim"}>
          {entry.has_config ? "" : "No config snapshot, so state names are a guess. "}Clocks, and notes of the
          import: {entry.notes.length}
        </summary>
        {[...clocks, ...entry.notes].map((note) => (
          <p key={note}>{note}</p>
        ))}
      </details>
      {!entry.has_config && mayChange && (
        <label className="button">
          Give it a config snapshot
          <input
            type="file"
            accept=".toml"
            onChange={async ({ target }) => {
              const body = target.files?.[0];
              if (body) await change(runUrl(entry.id, "/config"), { method: "PUT", body });
              target.value = "";
            }}
          />
        </label>
      )}
      <Problem>{problem}</Problem>
    </div>
  );
}

interface Props {
  id: string;
  tab: string;
  search: string;
  mayChange: boolean;
}

export function RunPage({ id, tab, search, mayChange }: Props) {
  const { value: info, problem } = useAnswer<RunInfo>(runUrl(id));
  const view = useMemo(() => viewOf(search), [search]);
  const change: ChangeView = (changes, how = "replaceState") =>
    go(location.pathname + searchOf({ ...viewOf(location.search), ...changes }), how);

  const content = (run: RunInfo) => {
    if (tab === TABS.Report) return <ReportTab key={run.end_s} id={id} />;
    if (tab === TABS.Config) return <ConfigTab info={run} view={view} change={change} />;
    return <PlotTab info={run} view={view} change={change} />;
  };
  return (
    <main className="viewer run">
      <header>
        <nav className="tabs" aria-label="Parts of the run">
          <Link href="/runs">All runs</Link>
          {Object.entries(TABS).map(([name, path]) => (
            <Link
              key={name}
              href={`${pageUrl(id)}${path && `/${path}`}${search}`}
              aria-current={path === tab ? "page" : undefined}
            >
              {name}
            </Link>
          ))}
        </nav>
        <h2>{id}</h2>
        {info && (
          <>
            <p>
              <Marks run={info.entry} />
              <span className="dim">
                {formatDate(info.entry.started_utc_ms)}, {formatDuration(info.entry.duration_s * 1000)}
              </span>
            </p>
            <Description run={info.entry} />
          </>
        )}
        {(problem || info?.entry.status === "live") && (
          <button type="button" onClick={refresh}>
            Refresh
          </button>
        )}
      </header>
      <Problem>{problem}</Problem>
      {info?.entry.version && <p className="tools run-notes caution">{info.entry.version}</p>}
      {info && <Notes info={info} mayChange={mayChange} />}
      {!info && !problem && <p className="loading dim">Loading</p>}
      <Guard key={tab} name="This part">
        {info && content(info)}
      </Guard>
    </main>
  );
}
