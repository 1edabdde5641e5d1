import { useEffect, useRef } from "react";
import type { Schemas } from "../api/types";

/** A running script, with its current line kept in view. */
export function Script({ script, line }: { script: Schemas["ScriptInfo"]; line: number }) {
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    const current = list.current?.children[line - 1] as HTMLElement | undefined;
    // Not scrollIntoView, which would also scroll the page under the operator's hand.
    list.current?.scrollTo(0, (current?.offsetTop ?? 0) - list.current.clientHeight / 3);
  }, [line]);
  const lines = script.lines.map((text, i) => ({ text, number: i + 1 }));
  return (
    <ol ref={list} className="running-script" aria-label={script.file}>
      {lines.map(({ text, number }) => (
        <li key={number} className={number === line ? "filled" : ""} aria-current={number === line && "step"}>
          <span>{number}</span> <span>{text}</span>
        </li>
      ))}
    </ol>
  );
}
