/** What the forms that order a check of the recording have in common. */

import type { ReactNode } from "react";
import type { Schemas } from "../api/types";
import { useOperatorRefusal } from "../people/rights";
import { CommandButton } from "../ui/CommandButton";
import type { TabProps } from "./props";
import { KeptResults } from "./Result";

/** A number above 0, with a decimal point. A comma is refused: 1,140 could be either of two densities. */
export function parseAmount(text: string): number | null {
  return (/^(\d{1,6}(\.\d*)?|\.\d+)$/.test(text.trim()) && Number(text)) || null;
}

interface FieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

export function Field({ label, value, onChange, isText }: FieldProps & { isText?: boolean }) {
  return (
    <label>
      {label}
      <input
        inputMode={isText ? "text" : "decimal"}
        maxLength={64}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
    </label>
  );
}

export function Choice({
  label,
  value,
  onChange,
  among,
  none,
}: FieldProps & { among: string[]; none: string }) {
  return (
    <label>
      {label}
      <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
        <option value="">{none}</option>
        {among.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
}

interface OrderProps extends Pick<TabProps, "stand" | "checkout"> {
  kind: Schemas["CheckResult"]["kind"];
  what: string;
  order: string | ((what: string) => unknown); // or what is wrong with the form
  children: ReactNode;
}

export function Order({ stand, checkout: { work, results }, kind, what, order, children }: OrderProps) {
  const refusal = useOperatorRefusal();
  const problem = typeof order === "string" ? order : null;
  return (
    <>
      <div className="fields">{children}</div>
      <p className="order">
        <CommandButton
          what={what}
          refusal={refusal ?? problem}
          act={(name) => typeof order !== "string" && order(name)}
        />
        {problem && <span className="dim">{problem}</span>}
        {work?.kind === kind && (
          <span role="status" className={work.problem ? "danger" : ""}>
            {work.problem ? `No result: ${work.problem}.` : "Reading the recording…"}
          </span>
        )}
      </p>
      <KeptResults stand={stand} results={results.filter((result) => result.kind === kind)} />
    </>
  );
}
