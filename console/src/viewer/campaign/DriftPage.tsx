import { useEffect, useRef } from "react";
import { Link } from "../../ui/navigation";
import { Problem, pageUrl } from "../parts";
import { useAnswer } from "../requests";
import type { Drift, DriftPoint, History } from "../types";
import { type Dot, Dots } from "./Dots";
import { Filters, Lists } from "./Filters";
import { asked, changed, urlOf, useQuery } from "./query";
import { Coverage, Csv } from "./Scope";
import { signed, standName, when, within } from "./words";

const PERCENT = "% of full scale";
const LEAST_SPAN_PERCENT = 0.1;
const MOST_LISTED = 200;
const AROUND_S = 15;
const MEASURES: Record<DriftPoint["measure"], string> = {
  zero: "Zero",
  tare: "Tare",
  rest: "At rest",
  bottom: "Calibration, bottom",
  middle: "Calibration, middle",
  top: "Calibration, top",
};
const PLOTS: [title: string, measures: string[]][] = [
  ["When zeroed, by its datasheet", ["zero"]],
  ["At rest: drift or trapped pressure", ["rest"]],
  ["Load when tared, by its datasheet", ["tare"]],
  ["Calibration less datasheet", ["bottom", "middle", "top"]],
];

function keyOf({ stand, simulated, sensor, generation }: History): string {
  return [stand, simulated, sensor, generation].join("/");
}

function nameOf({ sensor, generation }: History): string {
  return generation > 1 ? `${sensor} (no. ${generation})` : sensor;
}

function pointUrl({ sensor }: History, { run, elapsed_s }: DriftPoint): string {
  const span = [elapsed_s - AROUND_S, elapsed_s + AROUND_S].map(Math.round).join("_");
  return urlOf(pageUrl(run), new URLSearchParams({ ch: sensor, span }));
}

function dotOf(history: History, point: DriftPoint): Dot {
  const { time, measure, source, percent, error, note } = point;
  return {
    time,
    value: percent,
    plusMinus: point.plus_minus && (100 * point.plus_minus) / history.full_scale,
    series: ["zero", "tare", "rest"].includes(measure) ? source : `at the ${measure}`,
    simulated: history.simulated,
    cutShort: false,
    hasRemark: note !== "" && measure !== "rest", // whose title makes the remark
    href: pointUrl(history, point),
    text: `${signed(percent)} % (${signed(error)} ${history.unit}), ${when(time)}, ${source} ${note}`.trim(),
  };
}

function Sensor({ history }: { history: History }) {
  const { points, unit } = history;
  const listed = points.slice(-MOST_LISTED).reverse();
  return (
    <section className="sensor-history" aria-label={`History of ${nameOf(history)}`}>
      <h2>
        {nameOf(history)}, {history.full_scale} {unit}, on {standName(history.stand, history.simulated)}
      </h2>
      <div className="trends">
        {PLOTS.map(([title, measures]) => {
          const dots = points
            .filter(({ measure }) => measures.includes(measure))
            .map((p) => dotOf(history, p));
          return (
            dots.length > 0 && (
              <Dots
                key={title}
                title={title}
                unit={PERCENT}
                dots={dots}
                inOrder={false}
                leastSpan={LEAST_SPAN_PERCENT}
              />
            )
          );
        })}
      </div>
      <details>
        <summary className="notice">
          {listed.length < points.length ? `The last ${listed.length} of its` : "Its"} {points.length} points
        </summary>
        <div className="sideways">
          <table className="across" aria-label={`Points of ${nameOf(history)}`}>
            <Headings
              words={["Local time", "Measure", "Source"]}
              numbers={[unit, PERCENT, "Moved", `Shown, ${unit}`]}
            />
            <tbody>
              {listed.map((point) => (
                <tr key={`${point.run} ${point.time} ${point.measure} ${point.source}`}>
                  <th>
                    <Link href={pointUrl(history, point)}>{when(point.time)}</Link>
                  </th>
                  <td>{MEASURES[point.measure]}</td>
                  <td className="words">{[point.source, point.note].filter(Boolean).join("; ")}</td>
                  <td className="number">{signed(point.error) + within(point.plus_minus)}</td>
                  <td className="number">{signed(point.percent)}</td>
                  <td className="number">{signed(point.change_percent)}</td>
                  <td className="number">{signed(point.shown)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </details>
    </section>
  );
}

function Headings({ words, numbers }: { words: string[]; numbers: string[] }) {
  return (
    <thead>
      <tr>
        {[...words, ...numbers].map((text) => (
          <th key={text} className={numbers.includes(text) ? "number" : undefined}>
            {text}
          </th>
        ))}
      </tr>
    </thead>
  );
}

function Summary({ histories }: { histories: History[] }) {
  const [query] = useQuery();
  const columns: Record<string, (history: History) => string | number> = {
    "Full scale": ({ full_scale, unit }) => `${full_scale} ${unit}`,
    Zeros: ({ changes }) => changes.zero?.count ?? 0,
    "Last zero": ({ changes }) => signed(changes.zero?.last_percent),
    "Zero moved": ({ changes }) => signed(changes.zero?.change_percent),
    "Per 30 days": ({ changes }) => signed(changes.zero?.percent_per_30_days),
    "Last at rest": ({ changes }) => signed(changes.rest?.last_percent),
    "Tare moved": ({ changes }) => signed(changes.tare?.change_percent),
    Calibrations: ({ changes }) => changes.top?.count ?? 0,
    "Bottom moved": ({ changes }) => signed(changes.bottom?.change_percent),
    "Top moved": ({ changes }) => signed(changes.top?.change_percent),
  };
  return (
    <>
      <p className="notice dim">
        In {PERCENT}, from a sensor's first point to its last. A zero is what the datasheet makes of the
        signal that an operator zeroed, so zeroing hides no drift. A reading at rest may include trapped
        pressure. A blank has too few points. Imported runs give none.
      </p>
      <div className="sideways">
        <table className="across" aria-label="Sensors">
          <Headings words={["Sensor", "Stand"]} numbers={Object.keys(columns)} />
          <tbody>
            {histories.map((history) => (
              <tr key={keyOf(history)}>
                <th>
                  <Link href={urlOf("/runs/drift", changed(query, { sensor: history.sensor }))}>
                    {nameOf(history)}
                  </Link>
                </th>
                <td className="words">
                  {history.simulated && <b className="tag filled caution">Sim</b>}
                  {history.stand}
                </td>
                {Object.entries(columns).map(([name, cell]) => (
                  <td key={name} className="number">
                    {cell(history)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

export function DriftPage() {
  const [query] = useQuery();
  const request = asked(query);
  const { value: found, problem, loading } = useAnswer<Drift>(`/api/campaign/drift?${request}`);
  const { stands = [], profiles = [], reality = "real" } = found?.scope ?? {};
  const opened = found?.histories.filter(({ points }) => points.length) ?? [];
  const sensor = opened[0]?.sensor;
  const page = useRef<HTMLElement>(null);
  useEffect(() => {
    if (sensor) page.current?.querySelector(".sensor-history")?.scrollIntoView({ block: "nearest" });
  }, [sensor]);
  return (
    <main className="viewer run-list" aria-busy={loading} ref={page}>
      <Lists />
      <Filters what="sensors" stands={stands} profiles={profiles} reality={reality}>
        <Csv query={request} scope={found?.scope} />
      </Filters>
      <Problem>{problem}</Problem>
      {found && <Coverage scope={found.scope} />}
      {opened.map((history) => (
        <Sensor key={keyOf(history)} history={history} />
      ))}
      {found?.histories.length ? (
        <Summary histories={found.histories} />
      ) : (
        !problem &&
        !found?.scope.pending && (
          <p className="loading dim">
            {found ? "No run that matches has a zero or a calibration. Imported runs give none." : "Loading"}
          </p>
        )
      )}
    </main>
  );
}
