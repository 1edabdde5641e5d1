import type { Shown } from "../model/bars";
import { marksOf } from "../model/bars";
import { Value } from "../ui/Value";

/** A reading as the stand page shows it: net of its tare, and with all of its marks in one place. */
export function Readout({ reading, unit }: { reading: Shown; unit: string }) {
  const { value, tare, calibrated } = reading;
  if (value === null || !Number.isFinite(value)) return <Value reading={reading} unit={unit} />;
  const marks = marksOf(reading);
  return (
    <span className={calibrated ? "readout" : "readout caution"}>
      {marks.length > 0 && (
        <abbr className="caution" title={marks.map(({ meaning }) => meaning).join(", ")}>
          {marks.map(({ word }) => word).join(" ")}{" "}
        </abbr>
      )}
      <Value reading={{ value: value - (tare ?? 0), problem: null, calibrated: true }} unit={unit} />
    </span>
  );
}
