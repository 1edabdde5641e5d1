/** The filters of the lists, as the URL holds them. */

import { useStore } from "../../live/store";
import { go, place } from "../../ui/navigation";

/** Those that go along from one list to another. */
const SHARED = ["stand", "profile", "from", "to", "show"];

export type Changes = Record<string, string | string[] | null>;

export function changed(query: URLSearchParams, changes: Changes): URLSearchParams {
  const next = new URLSearchParams(query);
  next.delete("skip");
  for (const [key, value] of Object.entries(changes)) {
    next.delete(key);
    for (const each of value ? [value].flat() : []) next.append(key, each);
  }
  return next;
}

export function urlOf(path: string, query: URLSearchParams): string {
  return query.size ? `${path}?${query}` : path;
}

export function useQuery(): [URLSearchParams, (changes: Changes) => void] {
  const { searchParams } = useStore(place);
  const change = (changes: Changes) =>
    go(urlOf(place.value.pathname, changed(place.value.searchParams, changes)), "replaceState");
  return [searchParams, change];
}

export function shared(query: URLSearchParams): URLSearchParams {
  return new URLSearchParams([...query].filter(([key]) => SHARED.includes(key)));
}

function midnight(day: string | null, daysOn: number): Date | null {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysOn);
  return Number.isNaN(date.getTime()) || date.getFullYear() > 9000 ? null : date;
}

/** Days are this browser's, as the times that it shows are. Both are included. */
export function spanOf(query: URLSearchParams): [since: Date | null, before: Date | null] {
  return [midnight(query.get("from"), 0), midnight(query.get("to"), 1)];
}

/** As the server takes it. */
export function asked(query: URLSearchParams, more: Changes = {}): URLSearchParams {
  const [since, before] = spanOf(query).map((date) => date?.toISOString() ?? null);
  const span = { from: null, to: null, since: since ?? null, before: before ?? null };
  return changed(query, { ...span, axis: null, skip: query.get("skip"), ...more });
}
