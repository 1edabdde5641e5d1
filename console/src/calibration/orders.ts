/** Sends changes of calibration, one at a time, and keeps the last answer. */

import { jsonRequest, reasonOf } from "../api/json";
import type { Posts } from "../api/types";
import { NO_LINK } from "../live/commands";
import { now } from "../live/connection";
import { Store } from "../live/store";
import type { Outcome } from "./types";

const PATIENCE_MS = 8000;

export interface Answer extends Omit<Outcome, "outcome"> {
  what: string;
  outcome: Outcome["outcome"] | "sent" | "not sent";
}

export const answer = new Store<Answer | null>(null);

/** Unlike a command it is not kept alive, since browsers then refuse a body as large as a file. */
export async function send<T>(path: keyof Posts, body: object): Promise<T | string> {
  const response = await fetch(path, {
    ...jsonRequest("POST", body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  const content = await response.json();
  return content.detail ? reasonOf(content.detail) : content;
}

export function decline(what: string, reason: string): void {
  answer.set({ what, outcome: "not sent", reason, results: [] });
}

/** It expires, counting from the status on the screen. Returns whether it was done. */
export async function order<P extends keyof Posts>(what: string, path: P, body: Posts[P]): Promise<boolean> {
  const { status } = now.value;
  if (answer.value?.outcome === "sent") return false;
  if (!status) {
    decline(what, NO_LINK);
    return false;
  }
  answer.set({ what, outcome: "sent", reason: "waiting for the answer", results: [] });
  const silence: Outcome = { outcome: "unknown", reason: "no answer from the server; see the history" };
  const reply = await send<Outcome>(path, Object.assign({ issued_ns: status.time_ns }, body)).catch(
    () => silence,
  );
  const outcome: Outcome = typeof reply === "string" ? { outcome: "refused", reason: reply } : reply;
  answer.set({ what, ...outcome });
  return outcome.outcome === "done";
}
