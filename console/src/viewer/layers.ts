/** The runs of a view on one time axis, which is the first run's, and what is drawn of each. */

import { PALETTE } from "../model/color";
import { emptyTrace, firstAtOrAfter, type Trace } from "../model/trace";
import type { Channel, RunInfo, Series } from "./types";
import { type Span, toMicrosecond } from "./view";

export interface Layer {
  letter: string; // empty while there is only one
  dashes: number[];
  info: RunInfo;
  firing: number;
  shiftS: number; // from its time to the first run's
  channels: Channel[];
}

export interface Line {
  key: string;
  layer: Layer;
  channel: Channel;
  trace: Trace; // its samples in view
  drawn: Trace; // and where its line crosses the edges
  color: string;
}

/** How an imported channel was placed in time: a word for beside its name, and the same in full. */
export const CLOCKS: Record<string, [string, string]> = {
  sensor: ["", "the sensors' stamps"],
  monotonic: ["boot", "the boot clock"],
  db: ["write", "write time"],
};

export function t0Of(info: RunInfo, firing: number | null): number | null {
  return info.firings[(firing ?? 0) - 1]?.t0_s ?? null;
}

export function firingName({ firings }: RunInfo, number: number): string {
  const kind = firings[number - 1]?.kind;
  const count = firings.slice(0, number).filter((firing) => firing.kind === kind).length;
  return `${kind === "burn" ? "Burn" : "Flow"} ${count}`;
}

export function isDiscrete({ kind, field }: Channel): boolean {
  return kind !== "sensor" || field === "status";
}

/** By role, and never by connector alone: another day it may have had another sensor. */
function counterpart(channel: Channel, other: RunInfo): Channel | undefined {
  const alike = other.channels.filter(({ kind, unit }) => kind === channel.kind && unit === channel.unit);
  const named = alike.find(({ name }) => name.toLowerCase() === channel.name.toLowerCase());
  return named ?? alike.find(({ kind, component }) => kind === "state" && component === channel.component);
}

/** Each run comes with the number of its firing. One that has none starts when the first run does. */
export function layersOf(runs: [RunInfo, number][], channels: Channel[]): Layer[] {
  const zeros = runs.map(([info, firing]) => t0Of(info, firing));
  const zero = zeros.find((t0) => t0 !== null) ?? 0;
  return runs.map(([info, firing], i) => ({
    letter: runs.length > 1 ? String.fromCharCode(65 + i) : "",
    dashes: i ? [9, 5, ...Array.from({ length: i - 1 }, () => [1, 5]).flat()] : [], // a dash, then dots
    info,
    firing,
    shiftS: zero - (zeros[i] ?? zero),
    channels: i ? channels.flatMap((channel) => counterpart(channel, info) ?? []) : channels,
  }));
}

export function boundsOf(layers: Layer[]): Span {
  const start = Math.min(...layers.map(({ info, shiftS }) => info.start_s + shiftS));
  const end = Math.max(...layers.map(({ info, shiftS }) => info.end_s + shiftS));
  return [Math.floor(start * 1000) / 1000, Math.floor(end * 1000 + 1) / 1000];
}

/** What asks for a layer's part of a span, or null if it has none. The plot and its export share it. */
export function queryOf(layer: Layer, span: Span, arrival: boolean): string | null {
  const [start, end] = span.map((time) => toMicrosecond(time - layer.shiftS)) as Span;
  if (!layer.channels.length || start > layer.info.end_s || end < layer.info.start_s) return null;
  return new URLSearchParams([
    ...layer.channels.map(({ name }) => ["channel", name]),
    ["start", `${start}`],
    ["end", `${end}`],
    ["clock", arrival ? "arrival" : "sample"],
  ]).toString();
}

export function lettered({ letter }: Layer, text: string): string {
  return letter ? `${letter}: ${text}` : text;
}

export function keyOf({ info, firing, letter }: Layer, channel: string): string {
  return `${letter}/${info.entry.id}/${firing}/${channel}`;
}

export function traceOf({ times_s, values, before, after }: Series, { shiftS }: Layer): Trace {
  const [left, right] = [before ? [before] : [], after ? [after] : []];
  return {
    timesMs: [...left.map(([time]) => time), ...times_s, ...right.map(([time]) => time)].map(
      (time) => (time + shiftS) * 1000,
    ),
    values: [...left.map(([, value]) => value), ...values, ...right.map(([, value]) => value)],
  };
}

/** A trace's points within a span. A discrete one keeps the value that was in force before it. */
function within({ timesMs, values }: Trace, [from, to]: Span, discrete: boolean): Trace {
  const first = Math.max(0, firstAtOrAfter(timesMs, from * 1000 - 0.001) - Number(discrete));
  const last = firstAtOrAfter(timesMs, to * 1000 + 0.001);
  return { timesMs: timesMs.slice(first, last), values: values.slice(first, last) };
}

/** Where a trace's line passes an instant, or null if it is broken there. */
function crossing({ timesMs, values }: Trace, ms: number): number | null {
  const after = firstAtOrAfter(timesMs, ms);
  const [a, b] = [values[after - 1], values[after]];
  if (a == null || b == null) return null;
  const [fromMs, toMs] = [timesMs[after - 1] as number, timesMs[after] as number];
  return a + ((b - a) * (ms - fromMs)) / (toMs - fromMs);
}

/** The points in view, with the line carried on to each edge that it crosses. */
function toEdges(inView: Trace, whole: Trace, span: Span): Trace {
  const [left, right] = span.map((seconds) => {
    const value = crossing(whole, seconds * 1000);
    return value === null ? emptyTrace() : { timesMs: [seconds * 1000], values: [value] };
  }) as [Trace, Trace];
  return {
    timesMs: left.timesMs.concat(inView.timesMs, right.timesMs),
    values: left.values.concat(inView.values, right.values),
  };
}

/** A lane for each discrete line, and a chart for each unit. A channel's runs stand together. */
export function arrange(layers: Layer[], traces: Map<string, Trace>, span: Span) {
  const order = layers[0]?.channels.map(({ name }) => name.toLowerCase()) ?? [];
  const rank = ({ name }: Channel) => order.indexOf(name.toLowerCase());
  const lanes: Line[] = [];
  const charts = new Map<string, Line[]>();
  const all = layers.flatMap((layer) => layer.channels.map((channel) => ({ layer, channel })));
  for (const { layer, channel } of all.sort((a, b) => rank(a.channel) - rank(b.channel))) {
    const key = keyOf(layer, channel.name);
    const whole = traces.get(key) ?? emptyTrace();
    const trace = within(whole, span, isDiscrete(channel));
    if (isDiscrete(channel)) {
      lanes.push({ key, layer, channel, trace, drawn: trace, color: "#f2f2f2" });
    } else {
      const unit = channel.unit || (channel.field === "raw" ? "raw" : "no unit");
      const line = { key, layer, channel, trace, drawn: toEdges(trace, whole, span), color: "" };
      charts.set(unit, [...(charts.get(unit) ?? []), line]);
    }
  }
  // Where the colours do not go round, a channel has one for all runs, and dashes tell those apart.
  for (const lines of charts.values()) {
    const ranks = [...new Set(lines.map(({ channel }) => rank(channel)))];
    lines.forEach((line, i) => {
      const place = lines.length > PALETTE.length ? ranks.indexOf(rank(line.channel)) : i;
      line.color = PALETTE[place % PALETTE.length] as string;
    });
  }
  return { lanes, charts };
}

/** The name that is shown, and the other one. */
export function namesOf(channel: Channel, { channels }: RunInfo, hardware: boolean): [string, string] {
  const shared = channels.some((c) => c !== channel && c.field === "value" && c.entity === channel.entity);
  const identity = channel.field === "value" && !shared ? channel.entity : channel.component;
  return hardware ? [identity, channel.name] : [channel.name, identity];
}

export function stepName({ layer, channel }: Line, value: number): string {
  if (channel.kind === "valve") return value ? "Open" : "Closed";
  const state = channel.kind === "state" && layer.info.states.find(({ id }) => id === value);
  return state ? state.name : `${value}`;
}

/** The drawn value at an instant: the one in force, or the nearest sample's. Null in a gap. */
export function valueAt({ trace, channel, layer }: Line, seconds: number): number | null {
  const { timesMs, values } = trace;
  const ms = seconds * 1000;
  const after = firstAtOrAfter(timesMs, ms);
  if (seconds > layer.info.end_s + layer.shiftS) return null;
  if (isDiscrete(channel)) return values[after - 1] ?? null;
  if (values[after - 1] == null || values[after] == null) return null;
  const isNearer = (timesMs[after] as number) - ms < ms - (timesMs[after - 1] as number);
  return values[isNearer ? after : after - 1] ?? null;
}
