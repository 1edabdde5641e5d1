/** Text that the server does not have yet. It outlives its editor, so changing tabs loses nothing. */

import { Store, useStore } from "../live/store";
import { saving, send } from "./draft";

const SAVE_AFTER_MS = 700;

interface Unsaved {
  text: string;
  version: string; // of the file that it was typed into
  refused: boolean;
}

export const unsaved = new Store(new Map<string, Unsaved>());
const scheduled = new Set<string>();

/** Whether the server lacks something that was entered. */
export function useIsBehind(): boolean {
  return useStore(saving) + useStore(unsaved).size > 0;
}

function keep(file: string, entry: Unsaved): void {
  unsaved.set(new Map(unsaved.value).set(file, entry));
}

export function drop(file: string): void {
  unsaved.set(new Map([...unsaved.value].filter(([name]) => name !== file)));
}

export function typed(file: string, version: string, text: string): void {
  const entry = { version, refused: false, ...unsaved.value.get(file), text };
  keep(file, entry);
  if (scheduled.has(file) || entry.refused) return;
  scheduled.add(file);
  setTimeout(() => save(file, entry.version), SAVE_AFTER_MS);
}

export async function save(file: string, version: string): Promise<void> {
  const text = unsaved.value.get(file)?.text;
  const view = text === undefined ? null : await send({ do: "write file", file, version, text });
  scheduled.delete(file);
  const latest = unsaved.value.get(file);
  if (!latest) return;
  if (!view) return keep(file, { ...latest, refused: true });
  drop(file);
  const saved = view.files.find(({ name }) => name === file);
  if (latest.text !== text && saved) typed(file, saved.version, latest.text);
}

addEventListener("beforeunload", (event) => unsaved.value.size > 0 && event.preventDefault());
