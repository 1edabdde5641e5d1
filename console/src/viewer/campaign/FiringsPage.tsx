import { Problem, Switch } from "../parts";
import { useAnswer } from "../requests";
import type { Firings } from "../types";
import { type Dot, Dots } from "./Dots";
import { Choice, Filters, Lists, Pager } from "./Filters";
import { FiringsTable } from "./FiringsTable";
import { asked, useQuery } from "./query";
import { Coverage, Csv } from "./Scope";
import { figure, firingUrl, RESULTS, standName, when, within } from "./words";

// The server's limits.
const PAGE_ROWS = 50;
const MAX_TRENDS = 6;

function dotsOf({ column, points }: Firings["trends"][number]): Dot[] {
  return points.map((point) => ({
    time: point.time,
    value: point.value,
    plusMinus: point.plus_minus,
    series: standName(point.stand, point.simulated),
    simulated: point.simulated,
    cutShort: point.result !== "completed",
    hasRemark: point.remarks !== null,
    href: firingUrl(point.run, point.firing, point.t0_s, point.end_s),
    text: [
      `${figure(point.value)}${within(point.plus_minus)} ${column.unit}`,
      when(point.time),
      standName(point.stand, point.simulated),
      RESULTS[point.result],
      ...(point.remarks ? [point.remarks] : []),
    ].join(", "),
  }));
}

function Trends({ found: { columns, trends } }: { found: Firings }) {
  const [query, change] = useQuery();
  const keys = trends.map(({ column }) => column.key);
  const everyDot = trends.flatMap(dotsOf);
  const inOrder = query.get("axis") === "order";
  const show = (wanted: string[]) =>
    change({ trend: wanted.length ? wanted : [""], skip: query.get("skip") });
  return (
    <>
      <div className="tools">
        <select
          aria-label="Add a trend"
          value=""
          disabled={keys.length >= MAX_TRENDS}
          onChange={({ target }) => show([...keys, target.value])}
        >
          <option value="">Add a trend</option>
          {columns
            .filter(({ key }) => !keys.includes(key))
            .map(({ key, label }) => (
              <option key={key} value={key}>
                {label}
              </option>
            ))}
        </select>
        <Switch
          label="Spacing"
          choices={["By date", "In order"]}
          on={inOrder}
          onChange={(on) => change({ axis: on ? "order" : null, skip: query.get("skip") })}
        />
      </div>
      <div className="trends">
        {trends.map((trend) => (
          <div key={trend.column.key}>
            <Dots
              title={trend.column.label}
              unit={trend.column.unit}
              dots={dotsOf(trend)}
              inOrder={inOrder}
              beside={everyDot}
            />
            <button
              type="button"
              aria-label={`Remove the trend of ${trend.column.label}`}
              onClick={() => show(keys.filter((key) => key !== trend.column.key))}
            >
              ×
            </button>
          </div>
        ))}
      </div>
    </>
  );
}

export function FiringsPage({ kind, name }: { kind: "burn" | "flow"; name: string }) {
  const [query] = useQuery();
  const request = asked(query, { kind });
  const { value: found, problem, loading } = useAnswer<Firings>(`/api/campaign/firings?${request}`);
  const { stands = [], profiles = [], reality = "real" } = found?.scope ?? {};
  const hasVersions = query.has("originals") || found?.rows.some(({ run }) => run.version_of);
  return (
    <main className="viewer run-list" aria-busy={loading}>
      <Lists />
      <Filters what={name.toLowerCase()} stands={stands} profiles={profiles} reality={reality}>
        <Choice label="Result" name="result" options={{ "": "Any", ...RESULTS }} />
        {hasVersions && (
          <Choice label="Figures" name="originals" options={{ "": "Reprocessed", true: "As recorded" }} />
        )}
        <Csv query={request} scope={found?.scope} />
      </Filters>
      <Problem>{problem}</Problem>
      {found && <Coverage scope={found.scope} />}
      {found?.count ? (
        <>
          <Trends found={found} />
          <Pager count={found.count} size={PAGE_ROWS} />
          <FiringsTable found={found} name={name} />
        </>
      ) : (
        !problem &&
        !found?.scope.pending && (
          <p className="loading dim">{found ? `No ${name.toLowerCase()} match.` : "Loading"}</p>
        )
      )}
    </main>
  );
}
