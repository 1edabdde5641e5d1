import { useMemo } from "react";
import type { Stand } from "../api/types";
import type { ChartPlan } from "../model/charts";
import { channelColors } from "../model/color";
import { Guard } from "../ui/Guard";
import { Chart, type Held } from "./Chart";

interface Props {
  stand: Stand;
  plans: ChartPlan[];
  spanMs: number;
  held?: Held | null;
}

/** Charts of the stand's channels, each in its own colour, on one span of time. */
export function ChartStack({ stand, plans, spanMs, held = null }: Props) {
  const colors = useMemo(() => channelColors(stand), [stand]);
  return plans.map(({ unit, isHighRange, names }, index) => {
    const title = isHighRange ? `high-range ${unit}` : unit;
    const lines = names.map((name) => ({
      channel: name,
      label: name,
      unit,
      color: colors.get(name) as string,
    }));
    return (
      <Guard key={`${index} ${title}`} name={`The chart of ${title}`}>
        <Chart title={title} lines={lines} spanMs={spanMs} held={held} namesMarks={index === 0} />
      </Guard>
    );
  });
}
