/** Whether what the page knows is still true. */

export const SILENT_MS = 1500; // the server sends an update every 50 ms
const STALLED_MS = 1000; // the core reports every 100 ms

export type Link = "connecting" | "live" | "lost" | "stalled" | "signed out";

export interface Heard {
  silenceMs: number; // since the last update
  statusAgeMs: number | null; // at that update, on the server's clock
}

export function linkOf(heard: Heard | null, signedOut: boolean): Link {
  if (signedOut) return "signed out";
  if (!heard) return "connecting";
  if (heard.silenceMs > SILENT_MS) return "lost";
  return heard.statusAgeMs === null || heard.statusAgeMs > STALLED_MS ? "stalled" : "live";
}
