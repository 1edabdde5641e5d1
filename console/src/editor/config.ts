/** Reading config.toml's data, which in a draft may have any shape. */

import type { View } from "./draft";

export type Path = (string | number)[];

export function valueAt(view: View, path: Path): unknown {
  let value: unknown = view.config;
  for (const key of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
    value = (value as Record<string, unknown>)[key];
  }
  return value;
}

/** A table's keys, or an array's indexes. */
export function keysAt(view: View, ...path: Path): Path {
  const value = valueAt(view, path);
  if (Array.isArray(value)) return [...value.keys()];
  return typeof value === "object" && value !== null ? Object.keys(value) : [];
}

export function isUnder(path: Path | null, parent: Path): boolean {
  return path !== null && parent.every((key, index) => path[index] === key);
}

export function stateNames(view: View): string[] {
  const names = keysAt(view, "states").map((index) => valueAt(view, ["states", index, "name"]));
  return names.filter((name) => typeof name === "string");
}

export function valveNames(view: View): string[] {
  return keysAt(view, "actuator_roles").map(String);
}

/** Those that have a role on a board. */
export function sensorNames(view: View): string[] {
  const tables = keysAt(view).filter((key) => String(key).startsWith("sensor_roles"));
  return tables.flatMap((table) => keysAt(view, table).map(String));
}

/** What is typed where a number belongs. Anything else stays text, for the checker to point out. */
export function numberOf(typed: string): number | string {
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?$/i.test(typed) ? Number(typed) : typed;
}

export function slug(name: string): string {
  return name
    .toUpperCase()
    .replace(/[^\p{L}\p{N}]+/gu, "_")
    .replace(/^_|_$/g, "");
}
