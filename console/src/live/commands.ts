/** Sends commands and keeps the last answer. Nothing is queued, and nothing is sent twice. */

import { post } from "../api/http";
import type { Posts, Reply } from "../api/types";
import { makeWayForAbort } from "../api/yielding";
import { now } from "./connection";
import { Store } from "./store";

// A browser opens six connections to a server. Commands that hang must leave some of them for Abort.
const MAX_UNANSWERED = 2;
const DONE_SHOWN_MS = 8000;

export const NO_LINK = "there is no live link to the stand";

export interface Answer {
  what: string;
  outcome: Reply["outcome"] | "sent" | "not sent";
  reason: string;
}

export const ANSWER_TONES = {
  done: "",
  sent: "dim",
  "not sent": "caution",
  refused: "danger",
  unknown: "danger",
};

export const answer = new Store<Answer | null>(null);
let unanswered = 0;

async function follow(what: string, reply: Promise<Reply>): Promise<void> {
  const sent: Answer = { what, outcome: "sent", reason: "waiting for the answer" };
  answer.set(sent);
  const { outcome, reason } = await reply;
  // A later command has the line, unless this one went wrong.
  if (answer.value !== sent && outcome === "done") return;
  const answered = { what, outcome, reason };
  answer.set(answered);
  // An old "done" would be read as the answer to something else. Trouble stays.
  if (outcome === "done" && !reason) {
    setTimeout(() => answer.value === answered && answer.set(null), DONE_SHOWN_MS);
  }
}

export function decline(what: string, reason: string): void {
  answer.set({ what, outcome: "not sent", reason });
}

/** Needs no status and no WebSocket. */
export function abort(): void {
  void follow("Abort", post("/api/abort"));
  makeWayForAbort();
}

/** The same, for an abort state that is asked for by name. */
export function abortTo(state: string): void {
  void follow(`Enter ${state}`, post("/api/transition", { state }));
  makeWayForAbort();
}

/** Sends a request with no deadline, which is only right where being late does no harm. True if done. */
export async function request<P extends keyof Posts>(
  what: string,
  path: P,
  body?: Posts[P],
): Promise<boolean> {
  if (unanswered >= MAX_UNANSWERED) {
    decline(what, "earlier commands are still unanswered");
    return false;
  }
  unanswered++;
  const reply = post(path, body);
  await follow(what, reply);
  unanswered--;
  return (await reply).outcome === "done";
}

/** Sends a command that expires, counting from the status on the screen. */
export function command<P extends keyof Posts>(what: string, path: P, body: Posts[P]): void {
  const { status } = now.value;
  if (status) void request(what, path, Object.assign({ issued_ns: status.time_ns }, body));
  else decline(what, NO_LINK);
}
