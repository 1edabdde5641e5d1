/** Whether what the page knows is still true. */

export const SILENT_MS = 1700; // the server sends an update every 50 ms
const DRIFT = 0.001; // more than two computers' clocks part by
const STALLED_MS = 1000; // the core reports every 100 ms

export type Link = "connecting" | "live" | "lost" | "stalled" | "signed out";

export interface Heard {
  silenceMs: number; // since the last update was sent, and so with its time on the way
  statusAgeMs: number | null; // at that update, on the server's clock
}

export function linkOf(heard: Heard | null, signedOut: boolean): Link {
  if (signedOut) return "signed out";
  if (!heard) return "connecting";
  if (heard.silenceMs > SILENT_MS) return "lost";
  return heard.statusAgeMs === null || heard.statusAgeMs > STALLED_MS ? "stalled" : "live";
}

/** The server's clock, by the update that came quickest. Against it, one that was held up shows its age. */
export class ServerClock {
  #aheadMs = -Infinity;
  #setMs = 0;

  hear(serverMs: number, localMs: number): void {
    this.#aheadMs = Math.max(serverMs - localMs, this.#aheadMs - DRIFT * (localMs - this.#setMs));
    this.#setMs = localMs;
  }

  at(localMs: number): number {
    return localMs + this.#aheadMs;
  }
}
