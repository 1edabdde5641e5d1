/** Keeps the page's picture of the stand, from the WebSocket. */

import { get, ServerFault, SignedOut } from "../api/http";
import type { LogLine, Stand, Status, Update } from "../api/types";
import { NS_PER_MS } from "../model/format";
import { type Link, linkOf, SILENT_MS } from "../model/link";
import { applyPatch, emptyTrace, type Trace } from "../model/trace";
import { Store } from "./store";

const MAX_EVENTS = 500;
const RETRY_MS = 500;
const GIVE_UP_MS = 3 * SILENT_MS; // a dead link closes no socket
const WATCH_MS = 200;
const THINNED_SHOWN_MS = 3000;

export interface Now {
  link: Link;
  status: Status | null; // null unless the link is live, so that nothing old can be shown as current
  last: Status | null; // the last one heard, however old
  nowMs: number; // on the server's clock
  thinned: boolean;
  closeReason: string;
}

export interface NumberedLine extends LogLine {
  number: number;
}

export const stand = new Store<Stand | null>(null);
export const events = new Store<NumberedLine[]>([]);
export const traces = new Map<string, Trace>();

let last: Status | null = null;
let heard: { atMs: number; serverMs: number } | null = null;
let thinnedUntilMs = 0;
let signedOut = false;
let closeReason = "";
let lineCount = 0;

function picture(): Now {
  const silenceMs = heard ? performance.now() - heard.atMs : 0;
  const statusAgeMs = heard && last ? heard.serverMs - last.time_ns / NS_PER_MS : null;
  const link = linkOf(heard && { silenceMs, statusAgeMs }, signedOut);
  return {
    link,
    status: link === "live" ? last : null,
    last,
    nowMs: (heard?.serverMs ?? 0) + silenceMs,
    thinned: performance.now() < thinnedUntilMs,
    closeReason,
  };
}

export const now = new Store(picture());

function take(update: Update, isFirst: boolean): void {
  heard = { atMs: performance.now(), serverMs: update.now_ns / NS_PER_MS };
  if (update.thinned) thinnedUntilMs = heard.atMs + THINNED_SHOWN_MS;
  for (const patch of update.traces) {
    const trace = traces.get(patch.channel) ?? emptyTrace();
    applyPatch(trace, patch, heard.serverMs);
    traces.set(patch.channel, trace);
  }
  if (isFirst || update.events.length) {
    const lines = update.events.map((line) => ({ ...line, number: lineCount++ }));
    events.set([...(isFirst ? [] : events.value), ...lines].slice(-MAX_EVENTS));
  }
  if (update.status) {
    last = update.status;
    now.set(picture());
  }
}

function listen(): Promise<void> {
  return new Promise((resolve) => {
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/live`);
    const end = (reason = "") => {
      clearTimeout(patience);
      closeReason = reason;
      socket.onmessage = socket.onclose = null;
      socket.close();
      resolve();
    };
    let patience = setTimeout(end, GIVE_UP_MS);
    let isFirst = true;
    socket.onclose = ({ reason }) => end(reason);
    socket.onmessage = ({ data }) => {
      clearTimeout(patience);
      patience = setTimeout(end, GIVE_UP_MS);
      socket.send("next");
      take(JSON.parse(data), isFirst);
      isFirst = false;
    };
  });
}

export async function connect(): Promise<never> {
  setInterval(() => now.set(picture()), WATCH_MS);
  for (;;) {
    try {
      const described = await get("/api/stand");
      // Another run may have another profile, and nothing of this one holds for it.
      if (stand.value && stand.value.run !== described.run) location.reload();
      if (!stand.value) stand.set(described);
      signedOut = false;
      await listen();
    } catch (error) {
      signedOut = error instanceof SignedOut;
      closeReason = error instanceof ServerFault ? error.message : "";
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
