/** The shared countdown, in milliseconds on the server's clock. */

/** It reads zero only from T-0 on, as a count that is called aloud does. */
export function formatCountdown(zeroMs: number, nowMs: number): string {
  const seconds = Math.abs(Math.ceil((zeroMs - nowMs) / 1000));
  const pad = (n: number) => Math.floor(n).toString().padStart(2, "0");
  const hours = seconds >= 3600 ? `${Math.floor(seconds / 3600)}:` : "";
  return `T${zeroMs > nowMs ? "−" : "+"}${hours}${pad((seconds / 60) % 60)}:${pad(seconds % 60)}`;
}

/** When the local time of day is next "HH:MM" or "HH:MM:SS". Both times are Unix times. */
export function nextTimeOfDay(time: string, nowMs: number): number {
  const [hours = 0, minutes = 0, seconds = 0] = time.split(":").map(Number);
  const date = new Date(nowMs);
  if (date.setHours(hours, minutes, seconds, 0) <= nowMs) date.setDate(date.getDate() + 1);
  return date.setHours(hours, minutes, seconds, 0);
}
