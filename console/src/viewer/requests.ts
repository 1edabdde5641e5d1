/** The viewer's requests. Only two are under way at once, which leaves the browser connections for Abort. */

import { useEffect, useEffectEvent, useState } from "react";
import { reasonOf } from "../api/json";
import { yieldingSignal } from "../api/yielding";
import { sleep } from "../live/sleep";
import { Store, useStore } from "../live/store";

const AT_ONCE = 2;
const BUSY = 429;
const RETRY_MS = 150;
const AFTER_ABORT_MS = 2000;
const PATIENCE_MS = 600_000; // longer than any of the server's jobs

let free = AT_ONCE;
const waiting: (() => void)[] = [];
const revision = new Store(0);

/** Loads all that is on the page again. */
export function refresh(): void {
  revision.set(revision.value + 1);
}

export function runUrl(id: string, rest = ""): string {
  return `/api/runs/${encodeURIComponent(id)}${rest}`;
}

export async function problemOf(response: Response): Promise<string> {
  if (response.status === 401) return "Signed out. Open the server's new link.";
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  return reasonOf(detail);
}

/** One that is no longer wanted is not sent. If it has been, it is left to finish, as the server will. */
export async function send<T>(url: string, init: RequestInit = {}, unwanted?: AbortSignal): Promise<T> {
  if (free) free--;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  try {
    for (;;) {
      unwanted?.throwIfAborted();
      // A read gives up its connection for an abort, and is made again. A change must not be made twice.
      const signal = init.method ? null : yieldingSignal(PATIENCE_MS);
      try {
        const response = await fetch(url, { ...init, signal }).catch(() => {
          throw new Error("The server does not answer.");
        });
        if (response.ok) return await response.json();
        if (response.status !== BUSY) throw new Error(await problemOf(response));
      } catch (error) {
        if (!signal?.aborted) throw error;
      }
      await sleep(signal?.aborted ? AFTER_ABORT_MS : RETRY_MS);
    }
  } finally {
    const next = waiting.shift();
    if (next) next();
    else free++;
  }
}

export type Get = <T>(url: string) => Promise<T>;

export interface Loaded<T> {
  value: T | null; // the last one stays while the next is on its way
  problem: string | null;
  loading: boolean;
}

/** Loads again whenever `key` changes. */
export function useLoaded<T>(key: string, load: (get: Get) => Promise<T>): Loaded<T> {
  const wanted = `${useStore(revision)} ${key}`;
  const [last, setLast] = useState({ key: "", value: null as T | null, problem: null as string | null });
  const start = useEffectEvent(load);
  useEffect(() => {
    const change = new AbortController();
    const keep = (value: T | null, problem: string | null) =>
      change.signal.aborted || setLast({ key: wanted, value, problem });
    start((url) => send(url, {}, change.signal)).then(
      (value) => keep(value, null),
      (error) => keep(null, error.message),
    );
    return () => change.abort();
  }, [wanted]);
  return { value: last.value, problem: last.problem, loading: last.key !== wanted };
}

export function useAnswer<T>(url: string): Loaded<T> {
  return useLoaded(url, (get) => get<T>(url));
}

/** Makes a change and then refreshes the page. Gives why the last one failed, if it did. */
export function useChange(): [(url: string, init: RequestInit) => Promise<boolean>, string | null] {
  const [problem, setProblem] = useState<string | null>(null);
  const change = async (url: string, init: RequestInit) => {
    const failure = await send(url, init).then(
      () => null,
      (error) => error.message,
    );
    setProblem(failure);
    if (failure === null) refresh();
    return failure === null;
  };
  return [change, problem];
}
