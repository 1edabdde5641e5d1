/** Keeps the page's picture of the stand, from the WebSocket. */

import { get, ServerFault, SignedOut } from "../api/http";
import type { LogLine, Stand, Status, Update } from "../api/types";
import { NS_PER_MS } from "../model/format";
import { type Link, linkOf, ServerClock, SILENT_MS } from "../model/link";
import { type Mark, marksOf } from "../model/marks";
import { applyPatch, emptyTrace, type Trace } from "../model/trace";
import { sleep } from "./sleep";
import { Store } from "./store";

const MAX_EVENTS = 500;
const MAX_MARKS = 200;
const RETRY_MS = 500;
const GIVE_UP_MS = 3 * SILENT_MS; // a dead link closes no socket
const WATCH_MS = 200;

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
export const marks = new Store<Mark[]>([]);
export const traces = new Map<string, Trace>();

let last: Status | null = null;
let clock = new ServerClock();
let sentMs: number | null = null; // the last update, on the server's clock
let thinned = false;
let signedOut = false;
let closeReason = "";
let lineCount = 0;

export function serverNowMs(): number {
  return sentMs === null ? 0 : clock.at(performance.now());
}

function picture(): Now {
  const nowMs = serverNowMs();
  const statusAgeMs = sentMs !== null && last ? sentMs - last.time_ns / NS_PER_MS : null;
  const link = linkOf(sentMs === null ? null : { silenceMs: nowMs - sentMs, statusAgeMs }, signedOut);
  return {
    link,
    status: link === "live" ? last : null,
    last,
    nowMs,
    thinned,
    closeReason,
  };
}

export const now = new Store(picture());

function take(update: Update, isFirst: boolean): void {
  if (isFirst) clock = new ServerClock();
  sentMs = update.now_ns / NS_PER_MS;
  clock.hear(sentMs, performance.now());
  thinned = update.thinned;
  for (const patch of update.traces) {
    const trace = traces.get(patch.channel) ?? emptyTrace();
    applyPatch(trace, patch, sentMs);
    traces.set(patch.channel, trace);
  }
  if (isFirst || update.events.length) {
    const lines = update.events.map((line) => ({ ...line, number: lineCount++ }));
    events.set([...(isFirst ? [] : events.value), ...lines].slice(-MAX_EVENTS));
    marks.set([...(isFirst ? [] : marks.value), ...marksOf(update.events)].slice(-MAX_MARKS));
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
      socket.send("next");
      take(JSON.parse(data), isFirst);
      isFirst = false;
      if (picture().link === "lost") return; // only a new connection tells a late link from a clock that jumped
      clearTimeout(patience);
      patience = setTimeout(end, GIVE_UP_MS);
    };
  });
}

export async function connect(): Promise<void> {
  setInterval(() => now.set(picture()), WATCH_MS);
  for (;;) {
    try {
      const described = await get("/api/stand");
      // Another run may have another profile, and nothing of this one holds for it.
      if (stand.value && stand.value.run !== described.run) {
        closeReason = "A new run has begun: reload this page."; // seen if unsaved work stops the reload
        return location.reload();
      }
      if (!stand.value) stand.set(described);
      signedOut = false;
      await listen();
    } catch (error) {
      signedOut = error instanceof SignedOut;
      closeReason = error instanceof ServerFault ? error.message : "";
    }
    await sleep(RETRY_MS);
  }
}
