import { jsonRequest, reasonOf } from "./json";
import type { Gets, Posts, Reply } from "./types";
import { yieldingSignal } from "./yielding";

const PATIENCE_MS = 4000; // longer than the server waits for the core

export class SignedOut extends Error {}
export class ServerFault extends Error {}

export async function get<P extends keyof Gets>(path: P): Promise<Gets[P]> {
  const response = await fetch(path, { signal: yieldingSignal(PATIENCE_MS) });
  if (response.status === 401) throw new SignedOut();
  if (!response.ok) throw new ServerFault(`${path} answered ${response.status}`);
  return response.json();
}

function unknown(reason: string): Reply {
  return { outcome: "unknown", reason, refusal: null };
}

async function replyOf(response: Response): Promise<Reply> {
  const body = await response.json();
  if ("outcome" in body) return body;
  if (response.status >= 500) return unknown(`the server failed (${response.status})`);
  return { outcome: "refused", reason: reasonOf(body.detail), refusal: "other" };
}

/** Sends once. The request outlives the tab, and is not withdrawn when patience ends: an abort must arrive. */
export function post<P extends keyof Posts>(path: P, body?: Posts[P]): Promise<Reply> {
  const content = body ? jsonRequest("POST", body) : { method: "POST" };
  return new Promise((resolve) => {
    const silence = () => resolve(unknown("no answer from the server; see the stand's state"));
    setTimeout(silence, PATIENCE_MS);
    fetch(path, { ...content, keepalive: true, priority: "high" })
      .then(replyOf)
      .then(resolve, silence);
  });
}
