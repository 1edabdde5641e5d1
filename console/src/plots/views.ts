/** Views: those that follow from the profile, and those in a page's address. */

import type { ChannelInfo, Schemas, Stand } from "../api/types";
import { type ChartPlan, chartsOf } from "../model/charts";

export type View = Schemas["View"];
export type SavedView = Schemas["SavedView"];
export type Arrangement = Pick<View, "charts" | "valves">;

export const MAX_CHARTS = 12;

// Told by name, since that is all that most profiles say about what belongs together.
// A transducer's tag has initials: FT-PT is on the fuel tank, and DR-PT on a dome regulator.
const SUBSYSTEMS = {
  Fuel: /\b(fuel|eth|ethanol|kerosene|methane|f[tf]-pt)\b/i,
  LOX: /\b(lox|ox|oxidi[sz]er|n2o|o[tf]-pt)\b/i,
  Pressurant: /\b(copv|bottle|g?n2|helium|dome|hp[ud]?|dr-pt)\b/i,
  Chamber: /\b(chamber|thrust|injector|igniter|main)\b/i,
  GSE: /\b(gse|fill|supply)\b/i,
};
const QUANTITIES: Record<string, string> = {
  pressure: "Pressures",
  load: "Loads",
  temperature: "Temperatures",
  angle: "Encoders",
};

const matches = (pattern: RegExp, name: string) => pattern.test(name.replaceAll("_", " "));

function plansOfChannels(channels: ChannelInfo[]): ChartPlan[] {
  return [...new Set(channels.map(({ unit }) => unit))].flatMap((unit) => chartsOf(channels, unit));
}

export function airChannels({ boards, channels }: Pick<Stand, "boards" | "channels">): ChannelInfo[] {
  return channels.filter(({ board }) =>
    boards.some(({ id, type }) => id === board && type === "ENVIRONMENTAL"),
  );
}

/** By quantity, the profile's groups, by subsystem, and the valves' feedback. A group replaces its namesake. */
export function readyViews(stand: Pick<Stand, "boards" | "channels" | "groups">, valves: string[]): View[] {
  const air = airChannels(stand);
  const valveBoards = stand.boards.filter(({ has_valves }) => has_valves).map(({ id }) => id);
  const sensors = stand.channels.filter((c) => !valveBoards.includes(c.board) && !air.includes(c));
  const views = new Map<string, View>();
  const add = (name: string, channels: ChannelInfo[], related: string[]) => {
    const charts = plansOfChannels(channels).map(({ names }) => names);
    if (charts.length) views.set(name.toLowerCase(), { name, charts, valves: related, span_s: 30 });
  };
  const valvesOf = (name: string) => {
    const patterns = Object.values(SUBSYSTEMS).filter((pattern) => matches(pattern, name));
    return valves.filter((valve) => patterns.some((pattern) => matches(pattern, valve)));
  };

  // A derived channel has no quantity, and goes with the sensors of its unit.
  const quantityOf = (c: ChannelInfo) =>
    c.quantity || sensors.find(({ unit, quantity }) => unit === c.unit && quantity)?.quantity || "Derived";
  for (const quantity of new Set([...Object.keys(QUANTITIES), ...sensors.map(quantityOf)])) {
    const channels = sensors.filter((channel) => quantityOf(channel) === quantity);
    add(QUANTITIES[quantity] ?? quantity, channels, []);
  }
  for (const [name, pattern] of Object.entries(SUBSYSTEMS)) {
    const channels = sensors.filter((channel) => matches(pattern, channel.name));
    add(name, channels, valvesOf(name));
  }
  const feedback = stand.channels.filter(({ valve }) => valve);
  add("Valves", feedback, valves);
  for (const [name, members] of Object.entries(stand.groups)) {
    const channels = stand.channels.filter((channel) => members.includes(channel.name));
    add(name, channels, valvesOf(name));
  }
  return [...views.values()];
}

/** A chart has one axis, so one whose channels have come to differ in unit is drawn as several. */
export function plansOf(charts: string[][], channels: ChannelInfo[]): ChartPlan[] {
  return charts.flatMap((names) => {
    const known = [...new Set(names)].flatMap(
      (name) => channels.find((channel) => channel.name === name) ?? [],
    );
    return [...new Set(known.map(({ unit }) => unit))].map((unit) => ({
      unit,
      isHighRange: false,
      names: known.filter((channel) => channel.unit === unit).map(({ name }) => name),
    }));
  });
}

/** An arrangement that is not saved lives in the address, so that a reload or another window has it too. */
export function draftIn(query: URLSearchParams): Arrangement | null {
  if (!query.has("draft")) return null;
  const charts = Array.from({ length: MAX_CHARTS }, (_, index) => query.getAll(`chart${index + 1}`));
  return { charts: charts.filter((names) => names.length), valves: query.getAll("valve") };
}

export function withDraft(query: URLSearchParams, draft: Arrangement, revision?: number): URLSearchParams {
  const changed = new URLSearchParams([...query].filter(([key]) => !/^(chart\d+|valve)$/.test(key)));
  // The revision that the first change was made to, by which the server knows a save that would undo another.
  if (!changed.has("draft")) changed.set("draft", `${revision ?? ""}`);
  draft.charts.forEach((names, index) => {
    for (const name of names) changed.append(`chart${index + 1}`, name);
  });
  for (const valve of draft.valves) changed.append("valve", valve);
  return changed;
}
