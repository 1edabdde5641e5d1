import { useEffect, useMemo, useRef, useState } from "react";
import { now, traces } from "../live/connection";
import { useStore } from "../live/store";
import { NO_DATA } from "../model/bars";
import { type ChartPlan, chartsOf, netOf } from "../model/charts";
import { channelColors } from "../model/color";
import { formatValue } from "../model/format";
import { axisRange, emptyTrace, envelope, extentOf, HISTORY_MS } from "../model/trace";
import { Guard } from "../ui/Guard";
import { Panel } from "../ui/Panel";
import { Plot } from "../ui/plot";
import type { StandProps } from "./props";
import { Readout } from "./Readout";

const SPANS_MS = { "10 s": 10_000, "30 s": 30_000, "60 s": 60_000, "5 min": HISTORY_MS };
const LEGEND_ROW_PX = 18;
const BUCKETS = 500; // about one to a pixel

function toggled(set: Set<string>, item: string): Set<string> {
  const changed = new Set(set);
  if (!changed.delete(item)) changed.add(item);
  return changed;
}

const titleOf = ({ unit, isHighRange }: ChartPlan) => (isHighRange ? `high-range ${unit}` : unit);

function Chart({ stand, status, plan, spanMs }: StandProps & { plan: ChartPlan; spanMs: number }) {
  const { unit, names } = plan;
  const readingOf = (name: string) => status?.readings.find((reading) => reading.name === name);
  const { nowMs } = useStore(now);
  const [hidden, setHidden] = useState(new Set<string>());
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<Plot>(null);
  const lines = useMemo(() => {
    const colors = channelColors(stand);
    return names.map((name) => ({ name, color: colors.get(name) as string }));
  }, [stand, names]);

  useEffect(() => {
    const colors = lines.map(({ color }) => color);
    plot.current = host.current && new Plot(host.current, colors);
    return () => plot.current?.destroy();
  }, [lines]);

  const drawn = lines.map(({ name }) => {
    const trace = hidden.has(name) ? undefined : traces.get(name);
    return trace
      ? netOf(envelope(trace, nowMs - spanMs, spanMs / BUCKETS), readingOf(name)?.tare)
      : emptyTrace();
  });
  const extent = extentOf(drawn);
  const highest = names[extent?.highest ?? 0] ?? "";
  useEffect(() => plot.current?.draw({ traces: drawn, nowMs, spanMs, range: axisRange(extent, unit) }));

  return (
    <figure
      className="chart"
      aria-label={`Chart of ${titleOf(plan)}`}
      style={{
        flexGrow: Math.max(3, lines.length + 1),
        flexBasis: lines.length * LEGEND_ROW_PX,
        flexShrink: 0,
      }}
    >
      <figcaption>
        <b>{unit}</b>
        {extent && (
          <span className="dim">
            Peak {formatValue(extent.high, unit)}, {highest}
            {readingOf(highest)?.tare != null && ", net"}
          </span>
        )}
      </figcaption>
      <div className="plot" ref={host} />
      <ul className="legend">
        {lines.map(({ name, color }, index) => (
          <li key={name}>
            <button
              type="button"
              title="Show or hide this trace"
              aria-pressed={!hidden.has(name)}
              onClick={() => setHidden(toggled(hidden, name))}
            >
              <span className="name" style={{ color }}>
                <span className="number">{index + 1}</span> {name}
              </span>
              <Readout reading={readingOf(name) ?? NO_DATA} unit={unit} />
            </button>
          </li>
        ))}
      </ul>
    </figure>
  );
}

export function Charts({ stand, status }: StandProps) {
  const [spanMs, setSpanMs] = useState(SPANS_MS["30 s"]);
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
      <fieldset className="choices" aria-label="Span">
        {Object.entries(SPANS_MS).map(([label, ms]) => (
          <button key={label} type="button" aria-pressed={ms === spanMs} onClick={() => setSpanMs(ms)}>
            {label}
          </button>
        ))}
      </fieldset>
    </>
  );

  return (
    <Panel title="Charts" tools={tools}>
      {plans
        .filter(({ unit }) => shown.has(unit))
        .map((plan) => (
          <Guard key={titleOf(plan)} name={`The chart of ${titleOf(plan)}`}>
            <Chart stand={stand} status={status} plan={plan} spanMs={spanMs} />
          </Guard>
        ))}
    </Panel>
  );
}
