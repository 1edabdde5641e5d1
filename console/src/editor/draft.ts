/** The page's copy of the server's draft. Edits go one at a time, so they hold one connection at most. */

import { jsonRequest, reasonOf } from "../api/json";
import type { Reply, Schemas } from "../api/types";
import { yieldingSignal } from "../api/yielding";
import { Store } from "../live/store";

export type View = Schemas["DraftView"];
export type Edit = Schemas["EditBody"]["edit"];
export type Finding = Schemas["DraftFinding"];

const PATIENCE_MS = 70_000; // longer than the server works on one request
// After any other edit, a row's name or place may mean another row.
const KEEPS_ROWS: Edit["do"][] = ["set", "set cell", "add table", "add state", "add valve"];

export const draft = new Store<View | null>(null);
export const problem = new Store("");
export const saving = new Store(0);
export const outdated = new Store(false);

let queue: Promise<unknown> = Promise.resolve();
let layout = 0; // counts the times that rows may have moved

async function ask<T>(route: string, body?: object): Promise<T> {
  const post = body && jsonRequest("POST", body);
  const signal = body ? AbortSignal.timeout(PATIENCE_MS) : yieldingSignal(PATIENCE_MS);
  const response = await fetch(`/api/profile/${route}`, { signal, ...post }).catch(() => {
    throw new Error("no answer from the server");
  });
  const answer = await response.json().catch(() => ({ detail: `the server answered ${response.status}` }));
  if (!answer.detail) return answer;
  throw new Error(reasonOf(answer.detail));
}

function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

function show(view: View): void {
  draft.set(view);
  outdated.set(false);
}

async function read(): Promise<void> {
  const view = await ask<View>("draft");
  if (view.revision !== draft.value?.revision) layout++;
  show(view);
}

export function refresh(): Promise<void> {
  return inTurn(read).catch((error) => problem.set(`The draft cannot be shown: ${error.message}`));
}

/** Follows others' changes, but never moves a form under someone who is at work on it. */
export async function look(isAtWork: () => boolean): Promise<void> {
  const isOld = await inTurn(async () => (await ask("revision")) !== draft.value?.revision).catch(
    () => false,
  );
  if (isOld && draft.value && isAtWork()) outdated.set(true);
  else if (isOld) await refresh();
}

/** Gives the new draft, or null if the edit was not made. */
export function send(edit: Edit): Promise<View | null> {
  const seen = layout;
  saving.set(saving.value + 1);
  problem.set("");
  return inTurn(async () => {
    try {
      if (seen !== layout && edit.do !== "write file")
        throw new Error("the page changed meanwhile; try again");
      const view = await ask<View>("draft", { revision: draft.value?.revision, edit });
      if (!KEEPS_ROWS.includes(edit.do)) layout++;
      show(view);
      return view;
    } catch (error) {
      problem.set(`Not saved: ${(error as Error).message}`);
      await read().catch(() => {});
      return null;
    } finally {
      saving.set(saving.value - 1);
    }
  });
}

/** Whether it was done. The page then reloads by itself, since the run is another. */
export async function apply({ revision, digest }: View): Promise<boolean> {
  problem.set("");
  const { outcome, reason } = await inTurn(() => ask<Reply>("apply", { revision, digest })).catch(
    (error) => ({
      outcome: "unknown",
      reason: error.message,
    }),
  );
  if (outcome === "done") return true;
  problem.set(`${outcome === "refused" ? "Not applied" : "It may not have been applied"}: ${reason}`);
  await refresh();
  return false;
}
