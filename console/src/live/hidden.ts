import { Store } from "./store";

/** The channels whose traces this window does not draw. */
export const hidden = new Store<ReadonlySet<string>>(new Set());

/** Hides them all, or shows them if all are hidden. */
export function toggleTraces(channels: readonly string[]): void {
  const others = [...hidden.value].filter((channel) => !channels.includes(channel));
  const areHidden = channels.every((channel) => hidden.value.has(channel));
  hidden.set(new Set(areHidden ? others : [...others, ...channels]));
}
