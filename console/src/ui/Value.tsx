import type { Shown } from "../model/bars";
import { formatValue } from "../model/format";

/** A reading, or why there is none. */
export function Value({ reading, unit }: { reading: Shown; unit: string }) {
  const { value, problem, calibrated } = reading;
  if (value === null || !Number.isFinite(value)) {
    return <span className="value none caution">{problem ?? "not a number"}</span>;
  }
  return (
    <span className={calibrated ? "value" : "value caution"}>
      {!calibrated && <abbr title="uncalibrated">uncal </abbr>}
      <b>{formatValue(value, unit)}</b>
    </span>
  );
}
