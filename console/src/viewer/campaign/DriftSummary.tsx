import { Link } from "../../ui/navigation";
import type { History } from "../types";
import { Headings, keyOf, nameOf, PERCENT } from "./drift";
import { changed, urlOf, useQuery } from "./query";
import { signed } from "./words";

export function DriftSummary({ histories }: { histories: History[] }) {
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
