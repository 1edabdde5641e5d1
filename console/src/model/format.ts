export const NS_PER_MS = 1e6;

const DECIMALS: Record<string, number> = { A: 2, kg: 2, "%": 0, duty: 2, "O/F": 2, N: 0 };

/** As `toFixed`, with no sign on a zero. */
export function fixed(value: number, decimals: number): string {
  const text = value.toFixed(decimals);
  return Number(text) === 0 ? text.replace("-", "") : text;
}

/** Five figures at most, so that a column of readings keeps its width. */
export function formatValue(value: number, unit: string): string {
  const whole = Math.trunc(Math.abs(value)).toString().length;
  return fixed(value, Math.max(0, Math.min(DECIMALS[unit] ?? 1, 4 - whole)));
}

export function formatDuration(ms: number): string {
  const seconds = Math.max(0, ms) / 1000;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.max(60, Math.floor(seconds));
  const pad = (n: number) => n.toString().padStart(2, "0");
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${pad(whole % 60)} s`;
  return `${Math.floor(whole / 3600)} h ${pad(Math.floor(whole / 60) % 60)} min`;
}

/** How long before a status something was. */
export function since(timeNs: number, status: { time_ns: number }): string {
  return formatDuration((status.time_ns - timeNs) / NS_PER_MS);
}

const CLOCK = new Intl.DateTimeFormat("en-GB", {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
});

/** A time on the server's clock, as the browser's local time of day. */
export function formatClock(timeNs: number, utcOffsetMs: number): string {
  return CLOCK.format(timeNs / NS_PER_MS + utcOffsetMs);
}

/** The same, to the second. */
export function timeOfDay(timeNs: number, stand: { utc_offset_ms: number }): string {
  return formatClock(timeNs, stand.utc_offset_ms).slice(0, 8);
}

/** Seconds as typed, with a decimal point or comma, in milliseconds. Null for anything else. */
export function parseSeconds(text: string): number | null {
  const typed = text.trim().replace(",", ".");
  return /^(\d{1,6}(\.\d{0,3})?|\.\d{1,3})$/.test(typed) ? Math.round(Number(typed) * 1000) : null;
}
