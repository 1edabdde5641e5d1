/** What the plots of a view need from the server. */

import { useMemo } from "react";
import type { Trace } from "../model/trace";
import { keyOf, type Layer, layersOf, lettered, queryOf, traceOf } from "./layers";
import { runUrl, useLoaded } from "./requests";
import type { RunInfo, RunLine, Series } from "./types";
import type { Overlay, Span, View } from "./view";

const MAX_ANSWER_POINTS = 400_000; // the server's limit

/** The view's runs, and those of them that could not be opened. */
export function useLayers(info: RunInfo, view: View) {
  const ids = [...new Set(view.overlays.map(({ run }) => run))];
  const { value: opened } = useLoaded(ids.join("/"), async (get) => {
    const open = (id: string) => get<RunInfo>(runUrl(id)).catch((error): string => error.message);
    return new Map(await Promise.all(ids.map(async (id) => [id, await open(id)] as const)));
  });
  return useMemo(() => {
    const names = view.channels ?? info.first_shown;
    // A link from before a snapshot gave a run its roles names the hardware.
    const find = (name: string) =>
      info.channels.find((c) => c.name === name) ??
      info.channels.find((c) => c.component === name || c.entity === name);
    const channels = [...new Set(names.flatMap((name) => find(name) ?? []))];
    const runs: [RunInfo, number][] = [[info, view.firing ?? 1]];
    const failed: [Overlay, string][] = [];
    for (const overlay of view.overlays) {
      const other = opened?.get(overlay.run);
      if (typeof other === "string") failed.push([overlay, other]);
      else if (other) runs.push([other, overlay.firing]);
    }
    const isWaiting = runs.length + failed.length <= view.overlays.length;
    return {
      layers: layersOf(runs, channels),
      failed,
      isWaiting,
      unknown: names.filter((name) => !find(name)),
    };
  }, [info, view, opened]);
}

/** What each layer's answer met. Every channel of one answer has the same. */
export function damageOf(layers: Layer[], answers: { damage: string[] }[][]): string[] {
  return layers.flatMap((layer, i) => answers[i]?.[0]?.damage.map((text) => lettered(layer, text)) ?? []);
}

export function useTraces(layers: Layer[], span: Span, arrival: boolean) {
  const urls = layers.map((layer) => {
    const query = queryOf(layer, span, arrival);
    const points = Math.min(2 * screen.width, Math.floor(MAX_ANSWER_POINTS / layer.channels.length), 4000);
    return query && runUrl(layer.info.entry.id, `/series?${query}&points=${points}`);
  });
  const keys = layers.map((layer) => `${keyOf(layer, "")} ${layer.shiftS}`);
  return useLoaded([...keys, ...urls].join(), async (get) => {
    const answers = await Promise.all(urls.map((url) => (url ? get<Series[]>(url) : [])));
    const traces = new Map<string, Trace>();
    layers.forEach((layer, i) => {
      for (const series of answers[i] ?? []) traces.set(keyOf(layer, series.channel), traceOf(series, layer));
    });
    const lost = layers.flatMap((layer, i) =>
      (answers[i] ?? []).filter(({ lost }) => lost).map(({ channel }) => lettered(layer, channel)),
    );
    const thinned = answers.flat().some(({ thinned }) => thinned);
    return { traces, thinned, lost, damage: damageOf(layers, answers) };
  });
}

/** Every run's events on the first one's axis, in order. */
export function useEvents(layers: Layer[]) {
  return useLoaded(layers.map(({ info, shiftS }) => `${info.entry.id} ${shiftS}`).join(), async (get) => {
    const ofLayer = async (layer: Layer) =>
      (await get<RunLine[]>(runUrl(layer.info.entry.id, "/events"))).map((event) => ({
        ...event,
        time_s: event.time_s + layer.shiftS,
        text: lettered(layer, event.text),
      }));
    return (await Promise.all(layers.map(ofLayer))).flat().sort((a, b) => a.time_s - b.time_s);
  });
}
