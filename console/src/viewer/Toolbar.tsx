/** Above the plots: where to look, the overlaid runs, and exports. */

import { useState } from "react";
import { firingName, type Layer, queryOf, t0Of } from "./layers";
import { Marks, Problem, Switch } from "./parts";
import { save } from "./picture";
import { problemOf, runUrl } from "./requests";
import { around, type Overlay, panned, type Span, type TabProps, zoomed } from "./view";

interface Props extends TabProps {
  span: Span;
  zoom: (span: Span | null) => void;
}

export function Toolbar({ info, view, change, span, zoom }: Props) {
  const moves: [label: string, sign: string, to: Span][] = [
    ["Earlier", "<", panned(span, -0.5)],
    ["Zoom out", "−", zoomed(span, 2)],
    ["Zoom in", "+", zoomed(span, 0.5)],
    ["Later", ">", panned(span, 0.5)],
  ];
  return (
    <>
      <button type="button" onClick={() => zoom(null)}>
        Whole run
      </button>
      {info.firings.map((firing, i) => (
        <button
          key={firing.t0_s}
          type="button"
          aria-pressed={view.firing === i + 1}
          title={`${(firing.end_s - firing.t0_s).toFixed(2)} s long, ${firing.t0_s.toFixed(1)} s into the run`}
          onClick={() => change({ firing: i + 1, span: around(firing) }, "pushState")}
        >
          {firingName(info, i + 1)}
        </button>
      ))}
      <fieldset className="moves" aria-label="Move">
        {moves.map(([label, sign, to]) => (
          <button key={label} type="button" aria-label={label} title={label} onClick={() => zoom(to)}>
            {sign}
          </button>
        ))}
      </fieldset>
      <button
        type="button"
        aria-pressed={!!view.cursors}
        onClick={() => change({ cursors: view.cursors ? null : zoomed(span, 1 / 3) })}
      >
        Cursors
      </button>
      <Switch
        label="Clock"
        choices={["Sample time", "Arrival"]}
        on={view.arrival}
        onChange={(arrival) => change({ arrival })}
      />
    </>
  );
}

interface ExportProps {
  layers: Layer[];
  span: Span;
  arrival: boolean;
  onPicture: () => void;
}

export function Exports({ layers, span, arrival, onPicture }: ExportProps) {
  const [problem, setProblem] = useState<string | null>(null);
  const download = async (url: string) => {
    const room = await fetch("/api/exports").catch(() => null);
    setProblem(
      room?.ok ? null : `Not exported: ${room ? await problemOf(room) : "the server does not answer"}`,
    );
    if (room?.ok) save(url);
  };
  const button = (name: string, title: string, { info }: Layer, query: string | null) => (
    <button
      key={name}
      type="button"
      title={title}
      disabled={query === null}
      onClick={() => download(runUrl(info.entry.id, `/export?${query}`))}
    >
      {name}
    </button>
  );
  const whole = `format=long-csv&clock=${arrival ? "arrival" : "sample"}`;
  return (
    <>
      <fieldset className="exports" aria-label="Export">
        <button type="button" title="A picture of this view" onClick={onPicture}>
          PNG
        </button>
        {["CSV", "Parquet"].flatMap((format) =>
          layers.map((layer) => {
            const query = queryOf(layer, span, arrival);
            const asked = query && `${query}&format=${format.toLowerCase()}`;
            return button(`${format} ${layer.letter}`.trim(), "Every sample of this view", layer, asked);
          }),
        )}
        {button("Long CSV", "Every channel of the whole run", layers[0] as Layer, whole)}
      </fieldset>
      <Problem>{problem}</Problem>
    </>
  );
}

interface OverlayProps extends TabProps {
  layers: Layer[];
  failed: [Overlay, string][];
}

/** Which letter is which run, and what each is aligned by. */
export function Overlays({ view, change, layers, failed }: OverlayProps) {
  const others = (run: string, firing: number) =>
    view.overlays.filter((o) => o.run !== run || o.firing !== firing);
  const remove = (run: string, firing: number) => (
    <button
      type="button"
      aria-label={`Remove ${run}`}
      onClick={() => change({ overlays: others(run, firing) })}
    >
      Remove
    </button>
  );
  const realign = (run: string, from: number, firing: number) =>
    change({
      overlays: view.overlays.map((o) => (o.run === run && o.firing === from ? { run, firing } : o)),
    });
  return (
    <ul className="overlays" aria-label="Overlaid runs">
      {layers.map(({ letter, dashes, info, firing, channels }, i) => {
        const { id, description } = info.entry;
        const lacking = (layers[0]?.channels.length ?? 0) - channels.length;
        return (
          <li key={letter}>
            <svg width="48" height="2" aria-hidden="true">
              <path d="M0 1H48" stroke="currentColor" strokeWidth="2" strokeDasharray={dashes.join()} />
            </svg>
            <b>{`${letter || "A"}: ${id}`}</b>
            <Marks run={info.entry} />
            {t0Of(info, firing) === null ? (
              <span className="caution">{i ? "No T-0: starts when A does" : "No T-0"}</span>
            ) : i && info.firings.length > 1 ? (
              <select
                aria-label={`T-0 of ${id}`}
                value={firing}
                onChange={({ target }) => realign(id, firing, Number(target.value))}
              >
                {info.firings.map(({ t0_s }, n) => (
                  <option key={t0_s} value={n + 1}>
                    {firingName(info, n + 1)}
                  </option>
                ))}
              </select>
            ) : (
              <span>{firingName(info, firing)}</span>
            )}
            {lacking > 0 && <span className="caution">lacks {lacking} of these channels</span>}
            <span className="dim">{description}</span>
            {i > 0 && remove(id, firing)}
          </li>
        );
      })}
      {failed.map(([{ run, firing }, problem]) => (
        <li key={`${run} ${firing}`}>
          <span className="danger">{problem}</span>
          {remove(run, firing)}
        </li>
      ))}
    </ul>
  );
}
