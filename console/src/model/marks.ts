import type { LogLine } from "../api/types";
import { NS_PER_MS } from "./format";

const LONGEST_LABEL = 32;

/** A moment that is marked on a chart's time axis. */
export interface Mark {
  timeMs: number;
  label: string;
}

function labelOf({ kind, text }: LogLine): string | undefined {
  if (kind === "state") return /^Entered (.+?) from /.exec(text)?.[1]?.toUpperCase();
  if (kind !== "note") return undefined;
  return text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL - 1)}…` : text;
}

export function marksOf(lines: LogLine[]): Mark[] {
  return lines.flatMap((line) => {
    const label = labelOf(line);
    return label ? [{ timeMs: line.time_ns / NS_PER_MS, label }] : [];
  });
}
