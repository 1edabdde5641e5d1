import { useEffect, useMemo, useRef, useState } from "react";
import { now, traces } from "../live/connection";
import { useStore } from "../live/store";
import { NO_DATA } from "../model/bars";
import { channelColors } from "../model/color";
import { formatValue } from "../model/format";
import { axisRange, emptyTrace, envelope, extentOf, HISTORY_MS } from "../model/trace";
import { Guard } from "../ui/Guard";
import { Panel } from "../ui/Panel";
import { Plot } from "../ui/plot";
import { Value } from "../ui/Value";
import type { StandProps } from "./props";

const SPANS_MS = { "10 s": 10_000, "30 s": 30_000, "60 s": 60_000, "5 min": HISTORY_MS };
const BUCKETS = 500; // about one to a pixel

function toggled(set: Set<string>, item: string): Set<string> {
  const changed = new Set(set);
  if (!changed.delete(item)) changed.add(item);
  return changed;
}

function Chart({ stand, status, unit, spanMs }: StandProps & { unit: string; spanMs: number }) {
  const { nowMs } = useStore(now);
  const [hidden, setHidden] = useState(new Set<string>());
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<Plot>(null);
  const lines = useMemo(() => {
    const colors = channelColors(stand);
    const channels = stand.channels.filter((channel) => channel.unit === unit);
    return channels.map(({ name }) => ({ name, color: colors.get(name) as string }));
  }, [stand, unit]);

  useEffect(() => {
    const colors = lines.map(({ color }) => color);
    plot.current = host.current && new Plot(host.current, colors);
    return () => plot.current?.destroy();
  }, [lines]);

  const drawn = lines.map(({ name }) => {
    const trace = hidden.has(name) ? undefined : traces.get(name);
    return trace ? envelope(trace, nowMs - spanMs, spanMs / BUCKETS) : emptyTrace();
  });
  const extent = extentOf(drawn);
  useEffect(() => plot.current?.draw({ traces: drawn, nowMs, spanMs, range: axisRange(extent, unit) }));

  return (
    <figure
      className="chart"
      aria-label={`Chart of ${unit}`}
      style={{ flexGrow: Math.max(5, lines.length + 1) }}
    >
      <figcaption>
        <b>{unit}</b>
        {extent && (
          <span className="dim">
            Peak {formatValue(extent.high, unit)}, {lines[extent.highest]?.name}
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
              <Value
                reading={status?.readings.find((reading) => reading.name === name) ?? NO_DATA}
                unit={unit}
              />
            </button>
          </li>
        ))}
      </ul>
    </figure>
  );
}

export function Charts({ stand, status }: StandProps) {
  const [spanMs, setSpanMs] = useState(SPANS_MS["30 s"]);
  const units = [...new Set(stand.channels.map(({ unit }) => unit))];
  // Valve feedback is in the valve table, so its charts wait until they are asked for.
  const [shown, setShown] = useState(() => {
    const sensorBoards = stand.boards.filter(({ has_valves }) => !has_valves).map(({ id }) => id);
    return new Set(
      stand.channels.filter(({ board }) => sensorBoards.includes(board)).map(({ unit }) => unit),
    );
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
      {units
        .filter((unit) => shown.has(unit))
        .map((unit) => (
          <Guard key={unit} name={`The chart of ${unit}`}>
            <Chart stand={stand} status={status} unit={unit} spanMs={spanMs} />
          </Guard>
        ))}
    </Panel>
  );
}
