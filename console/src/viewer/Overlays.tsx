import { firingName, type Layer, t0Of } from "./layers";
import { Marks } from "./parts";
import type { Overlay, TabProps } from "./view";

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
