/** One value of the draft. It shows what was entered until the server has answered. */

import { useState } from "react";
import { numberOf } from "./config";

export type Value = boolean | number | string | (number | string)[];

export interface Kind {
  kind: "text" | "number" | "numbers" | "flag" | "choice" | "choices";
  options?: (string | number)[];
  words?: Record<string, string>; // for an option that does not explain itself
  absent?: string; // what holds while it has no value
  required?: boolean; // so that it is never removed
  size?: number;
}

interface Props extends Kind {
  name: string;
  value: unknown;
  invalid?: boolean;
  commit: (value: Value | null) => Promise<unknown>;
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join(", ");
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

function parse(typed: string, { kind, required }: Kind): Value | null {
  if (!typed) return required ? "" : null;
  if (kind === "numbers") return (typed.match(/[^\s,]+/g) ?? []).map(numberOf);
  return kind === "number" ? numberOf(typed) : typed;
}

function Typed(props: Props) {
  const [typed, setTyped] = useState<string | null>(null);
  const finish = () => {
    if (typed !== null && typed.trim() !== textOf(props.value)) void props.commit(parse(typed.trim(), props));
    setTyped(null);
  };
  return (
    <input
      aria-label={props.name}
      aria-invalid={props.invalid}
      style={{ width: `${(props.size ?? 7) + 3}ch` }}
      value={typed ?? textOf(props.value)}
      placeholder={props.absent}
      maxLength={256}
      autoCapitalize="off"
      spellCheck={false}
      onChange={(event) => setTyped(event.target.value)}
      onBlur={finish}
      onKeyDown={({ key }) => (key === "Enter" ? finish() : key === "Escape" && setTyped(null))}
    />
  );
}

function Choice({ name, value, invalid, options = [], words, absent, required, size, commit }: Props) {
  const current = textOf(value);
  const listed = new Set([...(required ? [] : [""]), ...options.map(String), current]);
  return (
    <select
      aria-label={name}
      aria-invalid={invalid}
      style={{ width: `${(size ?? 14) + 5}ch` }}
      value={current}
      onChange={({ target }) => commit(options.find((option) => String(option) === target.value) ?? null)}
    >
      {[...listed].map((option) => (
        <option key={option} value={option}>
          {option ? (words?.[option] ?? option) : (absent ?? "none")}
        </option>
      ))}
    </select>
  );
}

function Choices({ name, value, invalid, options = [], absent, commit }: Props) {
  const chosen = Array.isArray(value) ? value.map(String) : [];
  const toggle = (option: string) => {
    const next = chosen.includes(option) ? chosen.filter((each) => each !== option) : [...chosen, option];
    void commit(next.length ? next : null);
  };
  return (
    <details className="several" data-invalid={invalid}>
      <summary title={name}>{value === undefined ? absent : textOf(value) || "none"}</summary>
      {[...new Set([...options.map(String), ...chosen])].map((option) => (
        <label key={option}>
          <input type="checkbox" checked={chosen.includes(option)} onChange={() => toggle(option)} /> {option}
        </label>
      ))}
    </details>
  );
}

function Flag({ name, value, invalid, absent, commit }: Props) {
  return (
    <input
      type="checkbox"
      aria-label={name}
      aria-invalid={invalid}
      checked={(value ?? absent === "true") === true}
      onChange={({ target }) => commit(target.checked)}
    />
  );
}

const CONTROLS = { text: Typed, number: Typed, numbers: Typed, flag: Flag, choice: Choice, choices: Choices };

export function Input(props: Props) {
  const [sent, setSent] = useState<{ value: Value | null } | null>(null);
  const commit = async (value: Value | null) => {
    const own = { value };
    setSent(own);
    await props.commit(value);
    setSent((latest) => (latest === own ? null : latest));
  };
  const Control = CONTROLS[props.kind];
  return <Control {...props} value={sent ? (sent.value ?? undefined) : props.value} commit={commit} />;
}
