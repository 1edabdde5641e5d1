/** The address says which view is shown: `view` or `saved`, then `span`, and any draft. */

import { useMemo, useState } from "react";
import { now } from "../live/connection";
import { usePolled } from "../live/polling";
import { useStore } from "../live/store";
import { SPANS_S } from "../panels/ChartSpan";
import { Pressures } from "../panels/Pressures";
import type { StandProps } from "../panels/props";
import { Valves } from "../panels/Valves";
import { Guard } from "../ui/Guard";
import { go, Link, place } from "../ui/navigation";
import { Arrange } from "./Arrange";
import { Save } from "./Save";
import { useSavedViews } from "./saved";
import { ViewCharts } from "./ViewCharts";
import { draftIn, readyViews, type View, withDraft } from "./views";
import "./plots.css";

const addressOf = (query: Record<string, string> | string[][] | URLSearchParams) =>
  `/plots?${new URLSearchParams(query)}`;

function ViewLinks({ kind, views, current }: { kind: string; views: View[]; current: View | undefined }) {
  return views.map((view) => (
    <Link
      key={view.name}
      className={`${kind}-link`}
      href={addressOf({ [kind]: view.name })}
      aria-current={view === current ? "true" : undefined}
    >
      {view.name}
    </Link>
  ));
}

export function PlotsPage({ stand, status }: StandProps) {
  const query = useStore(place).searchParams;
  const [shelf, reread] = useSavedViews();
  const [isArranging, setArranging] = useState(false);
  const valveNames = JSON.stringify(useStore(now).last?.valves.map(({ name }) => name) ?? []);
  const valves: string[] = useMemo(() => JSON.parse(valveNames), [valveNames]);
  const ready = useMemo(() => readyViews(stand, valves), [stand, valves]);

  const published = usePolled("/api/published");
  const plottable = { ...stand, channels: [...stand.channels, ...(published ?? [])] };

  const asked = query.get("saved") ?? query.get("view") ?? ready[0]?.name ?? "";
  const saved = query.has("saved") ? shelf?.views.find(({ name }) => name === asked) : undefined;
  const source = query.has("saved") ? saved : ready.find(({ name }) => name === asked);
  const draft = draftIn(query);
  const view: View = {
    name: asked,
    charts: (draft ?? source)?.charts ?? [],
    valves: (draft ?? source)?.valves ?? [],
    span_s: SPANS_S.find((spanS) => `${spanS}` === query.get("span")) ?? source?.span_s ?? 30,
  };

  const withSpan = (spanS: number) => [...[...query].filter(([key]) => key !== "span"), ["span", `${spanS}`]];
  const tools = (
    <>
      {draft && <b className="caution">Not saved</b>}
      {draft && (
        <button
          type="button"
          onClick={() => go(addressOf({ [query.has("saved") ? "saved" : "view"]: asked }))}
        >
          Discard
        </button>
      )}
      <button type="button" aria-expanded={isArranging} onClick={() => setArranging(!isArranging)}>
        Arrange
      </button>
    </>
  );

  return (
    <main className="plots">
      <nav className="tabs" aria-label="Views">
        <ViewLinks kind="view" views={ready} current={source} />
        <ViewLinks kind="saved" views={shelf?.views ?? []} current={source} />
      </nav>
      <div className="middle">
        {shelf?.problem && <p className="empty danger">No saved views: {shelf.problem}</p>}
        {shelf && asked && !source && <p className="empty caution">There is no view called {asked}.</p>}
        <Guard name="Pressures">
          <Pressures stand={stand} status={status} />
        </Guard>
        <ViewCharts
          stand={plottable}
          view={view}
          tools={tools}
          onSpan={(spanS) => go(addressOf(withSpan(spanS)), "replaceState")}
        />
      </div>
      {isArranging ? (
        <aside className="arrange" aria-label="Arrange">
          <Save
            key={saved?.name}
            view={view}
            saved={saved}
            revision={draft ? Number(query.get("draft")) || null : (saved?.revision ?? null)}
            reread={reread}
            onDone={(name) => {
              setArranging(false);
              go(addressOf(name ? { saved: name } : {}), "replaceState");
            }}
          />
          <Arrange
            view={view}
            channels={plottable.channels}
            valves={valves}
            onChange={(next) => go(addressOf(withDraft(query, next, saved?.revision)), "replaceState")}
          />
        </aside>
      ) : (
        view.valves.length > 0 && (
          <aside>
            <Guard name="Valves">
              <Valves
                stand={stand}
                status={
                  status && {
                    ...status,
                    valves: status.valves.filter(({ name }) => view.valves.includes(name)),
                  }
                }
              />
            </Guard>
          </aside>
        )
      )}
    </main>
  );
}
