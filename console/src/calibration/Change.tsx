import type { ComponentProps } from "react";
import { useControlRefusal } from "../people/rights";

/** A button that changes a calibration, and so needs control. */
export function Change({ disabled, type = "button", ...rest }: ComponentProps<"button">) {
  const refusal = useControlRefusal();
  return <button type={type} disabled={disabled || !!refusal} title={refusal ?? undefined} {...rest} />;
}
