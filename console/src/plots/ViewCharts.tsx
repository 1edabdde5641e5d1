import { type ReactNode, useState } from "react";
import type { Stand } from "../api/types";
import { ChartSpan, type SpanS } from "../panels/ChartSpan";
import { ChartStack } from "../panels/ChartStack";
import { Guard } from "../ui/Guard";
import { Capture } from "./Capture";
import { type Pause, pause } from "./holding";
import { LookBack } from "./LookBack";
import { TRAVELS } from "./trigger";
import { plansOf, type View } from "./views";

interface Props {
  stand: Stand;
  view: View;
  tools: ReactNode;
  onSpan: (spanS: SpanS) => void;
}

/** One view's charts, live or paused. A pause outlasts a change of view, so that views can be compared. */
export function ViewCharts({ stand, view, tools, onSpan }: Props) {
  const [paused, setPaused] = useState<Pause | null>(null);
  const spanMs = view.span_s * 1000;
  const plans = plansOf(view.charts, stand.channels);
  const shafts = plans.find(({ unit }) => Object.hasOwn(TRAVELS, unit));
  const missing = view.charts.flat().filter((name) => !stand.channels.some((c) => c.name === name));
  const changeSpan = (spanS: SpanS) => {
    // What the cursor points at stays in view.
    if (paused?.cursorMs)
      setPaused({ ...paused, endMs: Math.min(paused.pausedMs, paused.cursorMs + spanS * 500) });
    onSpan(spanS);
  };
  const held = paused && { ...paused, onCursor: (cursorMs: number) => setPaused({ ...paused, cursorMs }) };

  return (
    <>
      <section className="view" aria-label="Charts">
        <header>
          <h2>{view.name}</h2>
          {tools}
          <ChartSpan spanS={view.span_s} onChange={changeSpan} />
          <button
            type="button"
            className={paused ? "pause filled caution" : "pause"}
            onClick={() => setPaused(paused ? null : pause(stand))}
          >
            {paused ? "Go live" : "Pause"}
          </button>
        </header>
        {paused && <LookBack stand={stand} paused={paused} spanMs={spanMs} onChange={setPaused} />}
        {missing.length > 0 && <p className="empty caution">Not in this profile: {missing.join(", ")}</p>}
        {!view.charts.length && <p className="empty dim">No charts. Add one with Arrange.</p>}
        <div className="stack-of-charts">
          <ChartStack stand={stand} plans={plans} spanMs={spanMs} held={held} />
        </div>
      </section>
      {shafts && (
        <Guard key={shafts.names.join()} name="The capture">
          <Capture stand={stand} plan={shafts} />
        </Guard>
      )}
    </>
  );
}
