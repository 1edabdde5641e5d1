/** What a run's page shows, as its URL holds it. Times are seconds from that run's start. */

import type { RunInfo } from "./types";

export type Span = [from: number, to: number];

export interface Overlay {
  run: string;
  firing: number; // counting from 1
}

export interface View {
  channels: string[] | null; // null: those that the run opens on
  span: Span | null; // null: the whole run
  firing: number | null; // whose T-0 the axis counts from
  overlays: Overlay[];
  cursors: Span | null; // in either order
  cameras: string[] | null; // null: the one that the run opens on
  playhead: number | null;
  arrival: boolean;
  hardware: boolean;
  file: string | null; // on the config tab
  compare: string | null;
}

const LEAST_SPAN_S = 0.001;
export const MAX_OVERLAYS = 7;
export const MAX_CAMERAS = 4;

function pair(text: string | null): Span | null {
  const [a = Number.NaN, b = Number.NaN] = (text ?? "").split("_").map(Number.parseFloat);
  return Number.isFinite(a) && Number.isFinite(b) ? [a, b] : null;
}

function overlayOf(text: string): Overlay {
  const [, run = text, firing = "1"] = /^(.*)\*([1-9]\d*)$/.exec(text) ?? [];
  return { run, firing: Number(firing) };
}

export function viewOf(search: string): View {
  const query = new URLSearchParams(search);
  const span = pair(query.get("span"));
  const firing = Number(query.get("t0"));
  const playhead = Number.parseFloat(query.get("at") ?? "");
  return {
    channels: query.has("ch") ? [...new Set(query.getAll("ch"))].filter(Boolean) : null,
    span: span && span[0] < span[1] ? span : null,
    firing: Number.isInteger(firing) && firing > 0 ? firing : null,
    overlays: [...new Set(query.getAll("with"))].slice(0, MAX_OVERLAYS).map(overlayOf),
    cursors: pair(query.get("cursors")),
    cameras: query.has("cam")
      ? [...new Set(query.getAll("cam"))].filter(Boolean).slice(0, MAX_CAMERAS)
      : null,
    playhead: Number.isFinite(playhead) ? playhead : null,
    arrival: query.get("clock") === "arrival",
    hardware: query.get("names") === "hardware",
    file: query.get("file"),
    compare: query.get("compare"),
  };
}

export function toMicrosecond(seconds: number): number {
  return Number(seconds.toFixed(6));
}

export function searchOf(view: View): string {
  const entries = [
    ...(view.channels?.length === 0 ? [""] : (view.channels ?? [])).map((name) => ["ch", name]),
    ["span", view.span?.map(toMicrosecond).join("_")],
    ["t0", view.firing?.toString()],
    ...view.overlays.map(({ run, firing }) => ["with", firing === 1 ? run : `${run}*${firing}`]),
    ["cursors", view.cursors?.map(toMicrosecond).join("_")],
    ...(view.cameras?.length === 0 ? [""] : (view.cameras ?? [])).map((name) => ["cam", name]),
    ["at", view.playhead === null ? null : `${toMicrosecond(view.playhead)}`],
    ["clock", view.arrival ? "arrival" : null],
    ["names", view.hardware ? "hardware" : null],
    ["file", view.file],
    ["compare", view.compare],
  ].filter((entry): entry is string[] => entry[1] != null);
  return entries.length ? `?${new URLSearchParams(entries)}` : "";
}

/** A span moved, and if need be cut, to lie within the bounds. */
export function fitted([from, to]: Span, [start, end]: Span): Span {
  const length = Math.min(Math.max(to - from, LEAST_SPAN_S), end - start);
  const left = Math.min(Math.max(from, start), end - length);
  return [toMicrosecond(left), toMicrosecond(left + length)];
}

/** Longer by a factor, with one instant staying in its place. */
export function zoomed([from, to]: Span, factor: number, about = (from + to) / 2): Span {
  const scale = Math.max(factor, LEAST_SPAN_S / (to - from));
  return [about - (about - from) * scale, about + (to - about) * scale];
}

export function panned([from, to]: Span, share: number): Span {
  return [from + (to - from) * share, to + (to - from) * share];
}

/** A firing with its start-up and shutdown. */
export function around({ t0_s, end_s }: { t0_s: number; end_s: number }): Span {
  const margin = Math.max(1, (end_s - t0_s) / 5);
  return [t0_s - margin, end_s + 2 * margin];
}

/** With "pushState", the browser's Back undoes it. */
export type ChangeView = (changes: Partial<View>, how?: "pushState" | "replaceState") => void;

export interface TabProps {
  info: RunInfo;
  view: View;
  change: ChangeView;
}
