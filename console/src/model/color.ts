import type { Stand } from "../api/types";

// No red or amber: those say danger and doubt.
export const PALETTE = [
  "#7ee7d8",
  "#b3b8ff",
  "#d4f57a",
  "#ff9ed6",
  "#8fd0ff",
  "#e6e6e6",
  "#84e08c",
  "#d9a8ff",
];
const LEAST_CONTRAST = 7.1;

function contrastOnBlack(rgb: number[]): number {
  const [r = 0, g = 0, b = 0] = rgb.map((c) => (c <= 10 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4));
  return (0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05) / 0.05;
}

/** A profile's colour, with as much white as text on black needs. Null for what is not a hex colour. */
export function readable(color: string): string | null {
  const digits = /^#([0-9a-f]{3}|[0-9a-f]{6})$/i.exec(color.trim())?.[1];
  if (!digits) return null;
  const pairs = digits.length === 3 ? [...digits].map((d) => d + d) : (digits.match(/../g) ?? []);
  let rgb = pairs.map((pair) => Number.parseInt(pair, 16));
  while (contrastOnBlack(rgb) < LEAST_CONTRAST) rgb = rgb.map((c) => Math.ceil(c + (255 - c) * 0.03));
  return `#${rgb.map((c) => c.toString(16).padStart(2, "0")).join("")}`;
}

/** Each channel's colour: its pressure bar's, or else the next of the palette among those of its unit. */
export function channelColors(stand: Pick<Stand, "bars" | "channels">): Map<string, string> {
  const used = new Map<string, number>();
  const colorOf = (name: string, unit: string) => {
    const bar = stand.bars.find(({ sensors }) => sensors.length === 1 && sensors[0] === name);
    const own = bar?.color && readable(bar.color);
    if (own) return own;
    const count = used.get(unit) ?? 0;
    used.set(unit, count + 1);
    return PALETTE[count % PALETTE.length] as string;
  };
  return new Map(stand.channels.map(({ name, unit }) => [name, colorOf(name, unit)]));
}
