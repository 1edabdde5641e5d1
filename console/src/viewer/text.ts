/** Figures and text as the viewer shows them. */
import { fixed } from "../model/format";

/** With the decimals that give the largest of its column five figures. A raw code stays exact. */
export function formatFigure(value: number | null | undefined, largest: number): string {
  if (value == null) return "none";
  const decimals = Math.min(7, Math.max(0, 4 - Math.floor(Math.log10(largest || 1))));
  return fixed(value, decimals);
}

export function formatSize(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  const size = bytes / 1000 ** power;
  return `${size.toFixed(power && size < 100 ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

const DATE = new Intl.DateTimeFormat("sv-SE", { dateStyle: "short", timeStyle: "medium" }); // as ISO 8601

export function formatDate(utcMs: number): string {
  return DATE.format(utcMs);
}

/** Seconds from the run's start, or from T-0 if there is one. */
export function formatTime(seconds: number, t0: number | null, decimals = 3): string {
  const shown = Number((seconds - (t0 ?? 0)).toFixed(decimals));
  const figure = Math.abs(shown).toFixed(decimals);
  if (t0 === null) return `${shown < 0 ? "-" : ""}${figure} s`;
  return shown === 0 ? "T-0" : `T${shown < 0 ? "-" : "+"}${figure}`;
}

export function formatLength(seconds: number): string {
  return Math.abs(seconds) < 1 ? `${(seconds * 1000).toFixed(1)} ms` : `${seconds.toFixed(3)} s`;
}

export interface NumberedText {
  number: number;
  text: string;
  isHeading: boolean;
}

/** The lines that hold a text, each under its heading: its TOML section, or a table's first row. */
export function filteredLines(name: string, content: string, search: string): NumberedText[] {
  const wanted = search.trim().toLowerCase();
  const isTable = name.endsWith(".csv");
  const kept: NumberedText[] = [];
  let unshown: NumberedText | null = null;
  let wholeSection = false;
  for (const [index, text] of content.trimEnd().split(/\r?\n/).entries()) {
    const isHeading = isTable ? index === 0 : /^\s*\[\[?[^[\],]+\]\]?\s*(#.*)?$/.test(text);
    const line = { number: index + 1, text, isHeading };
    const found = text.toLowerCase().includes(wanted);
    if (isHeading) {
      unshown = found ? null : line;
      wholeSection = !isTable && text.replace(/#.*/, "").toLowerCase().includes(wanted);
    }
    if (!found && !wholeSection) continue;
    kept.push(...(unshown ? [unshown, line] : [line]));
    unshown = null;
  }
  return kept;
}
