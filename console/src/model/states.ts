import type { StateStatus } from "../api/types";

export interface Footnote {
  mark: string;
  reason: string;
  states: string[];
}

/** The reasons why states are unavailable, each given once. The rarest come first: they are the news. */
export function footnotes(states: Pick<StateStatus, "name" | "refusal">[]): Footnote[] {
  const byReason = new Map<string, string[]>();
  for (const { name, refusal } of states) {
    // Without the state's own name, a lock that many share reads the same for all.
    const reason = refusal?.startsWith(`${name} is `) ? refusal.slice(`${name} is `.length) : refusal;
    if (reason !== null) byReason.set(reason, [...(byReason.get(reason) ?? []), name]);
  }
  return [...byReason]
    .sort(([, a], [, b]) => a.length - b.length)
    .map(([reason, names], i) => ({ mark: `${i + 1}`, reason, states: names }));
}
