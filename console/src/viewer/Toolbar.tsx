/** Above the plots: where to look. */

import { firingName } from "./layers";
import { Switch } from "./parts";
import { around, panned, type Span, type TabProps, zoomed } from "./view";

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
