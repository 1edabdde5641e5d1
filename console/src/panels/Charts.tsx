import { useMemo, useState } from "react";
import { chartsOf } from "../model/charts";
import { Panel } from "../ui/Panel";
import { ChartSpan, type SpanS } from "./ChartSpan";
import { ChartStack } from "./ChartStack";
import type { StandProps } from "./props";

function toggled(set: Set<string>, item: string): Set<string> {
  const changed = new Set(set);
  if (!changed.delete(item)) changed.add(item);
  return changed;
}

export function Charts({ stand }: StandProps) {
  const [spanS, setSpanS] = useState<SpanS>(30);
  const units = useMemo(() => [...new Set(stand.channels.map(({ unit }) => unit))], [stand]);
  const plans = useMemo(() => units.flatMap((unit) => chartsOf(stand.channels, unit)), [stand, units]);
  // Valve feedback is in the valve table, and the weather is slow, so their charts wait to be asked for.
  const [shown, setShown] = useState(() => {
    const minor = stand.boards
      .filter(({ has_valves, type }) => has_valves || type === "ENVIRONMENTAL")
      .map(({ id }) => id);
    return new Set(stand.channels.filter(({ board }) => !minor.includes(board)).map(({ unit }) => unit));
  });

  const tools = (
    <>
      <fieldset className="choices" aria-label="Units">
        {units.map((unit) => (
          <button
            key={unit}
            type="button"
            aria-pressed={shown.has(unit)}
            onClick={() => setShown(toggled(shown, unit))}
          >
            {unit}
          </button>
        ))}
      </fieldset>
      <ChartSpan spanS={spanS} onChange={setSpanS} />
    </>
  );

  return (
    <Panel title="Charts" tools={tools}>
      <ChartStack stand={stand} plans={plans.filter(({ unit }) => shown.has(unit))} spanMs={spanS * 1000} />
    </Panel>
  );
}
