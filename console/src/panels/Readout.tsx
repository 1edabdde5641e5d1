import type { Shown } from "../model/bars";
import { Value } from "../ui/Value";

/** A reading as the stand page shows it: net of its tare, and marked where it is that or extrapolated. */
export function Readout({ reading, unit }: { reading: Shown; unit: string }) {
  const { value, tare, extrapolated } = reading;
  if (value === null) return <Value reading={reading} unit={unit} />;
  return (
    <span className="readout">
      {extrapolated && (
        <abbr className="caution" title="extrapolated: beyond the points of its calibration">
          extrap{" "}
        </abbr>
      )}
      {tare != null && (
        <abbr className="caution" title="net of its tare">
          net{" "}
        </abbr>
      )}
      <Value reading={{ ...reading, value: value - (tare ?? 0) }} unit={unit} />
    </span>
  );
}
