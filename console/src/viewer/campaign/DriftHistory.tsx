import { Link } from "../../ui/navigation";
import { pageUrl } from "../parts";
import type { DriftPoint, History } from "../types";
import { type Dot, Dots } from "./Dots";
import { Headings, nameOf, PERCENT } from "./drift";
import { urlOf } from "./query";
import { signed, standName, when, within } from "./words";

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

export function DriftHistory({ history }: { history: History }) {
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
