import { useMemo } from "react";
import type { BarInfo } from "../api/types";
import { hidden, toggleTraces } from "../live/hidden";
import { useStore } from "../live/store";
import { barsOf, meanOf, readingOf, scaleOf } from "../model/bars";
import { channelColors, readable } from "../model/color";
import { Panel } from "../ui/Panel";
import type { StandProps } from "./props";
import { Readout } from "./Readout";

function Bar({ stand, status, bar, color }: StandProps & { bar: BarInfo; color: string | undefined }) {
  const readings = bar.sensors.map((sensor) => readingOf(status, sensor));
  const reading = meanOf(readings);
  const channels = stand.channels.filter(({ name }) => bar.sensors.includes(name));
  const { nop, meop, top } = scaleOf(channels, reading.value);
  const along = (value: number) => `${Math.min(100, Math.max(0, (100 * value) / top))}%`;
  const off = useStore(hidden);
  // Limits and the track go by the gross pressure, whatever the tare.
  // A mean must not hide one sensor that is over.
  const isOver = meop !== null && readings.some((each) => (each.value ?? -Infinity) > meop);
  const limits = [nop !== null && `NOP ${nop}`, meop !== null && `MEOP ${meop}`].filter(Boolean);

  return (
    <li className={isOver ? "bar danger" : "bar"} aria-label={bar.label}>
      <div className="row">
        <button
          type="button"
          className="label trace-switch"
          title="Show or hide its trace"
          aria-label={`Trace of ${bar.label}`}
          aria-pressed={bar.sensors.some((sensor) => !off.has(sensor))}
          onClick={() => toggleTraces(bar.sensors)}
        >
          {bar.label}
        </button>
        {reading.value !== null && <Readout reading={reading} unit="psi" />}
      </div>
      {reading.value === null ? (
        <Readout reading={reading} unit="psi" />
      ) : (
        <>
          <div className="track">
            <i className="fill" style={{ width: along(reading.value), color: isOver ? undefined : color }} />
            {nop !== null && <i className="tick" style={{ left: along(nop) }} />}
            {meop !== null && <i className="tick danger" style={{ left: along(meop) }} />}
          </div>
          <div className={isOver ? "" : "dim"}>
            {isOver ? `OVER MEOP ${meop}` : limits.join(" ") || `0 to ${top}, no limit`}
          </div>
        </>
      )}
    </li>
  );
}

export function Pressures({ stand, status }: StandProps) {
  const colors = useMemo(() => channelColors(stand), [stand]);
  return (
    <Panel title="Pressures" tools={<span className="dim">psig</span>}>
      <ul>
        {barsOf(stand).map((bar) => (
          <Bar
            key={`${bar.label} ${bar.sensors}`}
            stand={stand}
            status={status}
            bar={bar}
            color={readable(bar.color ?? "") ?? colors.get(bar.sensors[0] ?? "")}
          />
        ))}
      </ul>
    </Panel>
  );
}
