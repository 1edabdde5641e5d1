/** A triggered capture, as on an oscilloscope, to compare when valves moved. */

import { useEffect, useState } from "react";
import type { Stand } from "../api/types";
import { now, serverNowMs, traces } from "../live/connection";
import { useStore } from "../live/store";
import type { ChartPlan } from "../model/charts";
import { emptyTrace } from "../model/trace";
import type { Held } from "../panels/Chart";
import { ChartStack } from "../panels/ChartStack";
import { Panel } from "../ui/Panel";
import { clockAt, pause } from "./holding";
import { type Crossing, crossingOf, TRAVELS } from "./trigger";

const REACH_MS = 500; // on either side of the trigger
const DELIVERY_MS = 1000; // for the last of those samples to arrive

interface Caught {
  held: Held;
  crossings: (Crossing | null)[];
}

function catchMove(stand: Stand, { names, unit }: ChartPlan, armedMs: number, nowMs: number): Caught | null {
  const crossings = names.map((name) => crossingOf(traces.get(name) ?? emptyTrace(), armedMs, unit));
  const zeroMs = Math.min(...crossings.map((crossing) => crossing?.timeMs ?? Infinity));
  if (nowMs < zeroMs + REACH_MS + DELIVERY_MS) return null;
  const endMs = zeroMs + REACH_MS;
  const label = (seconds: number) => `${Math.round(seconds * 1000)} ms`;
  return {
    held: { ...pause(stand), caption: `Captured ${clockAt(zeroMs, stand)}`, endMs, ruler: { zeroMs, label } },
    crossings: crossings.map((crossing) => (crossing && crossing.timeMs <= endMs ? crossing : null)),
  };
}

function verdict(crossing: Crossing | null | undefined, zeroMs: number): string {
  if (!crossing) return `no move seen within ${REACH_MS} ms`;
  const when = crossing.timeMs === zeroMs ? "first" : `${Math.round(crossing.timeMs - zeroMs)} ms later`;
  return `${when} (samples ${Math.round(crossing.betweenMs)} ms apart)`;
}

export function Capture({ stand, plan }: { stand: Stand; plan: ChartPlan }) {
  const { link, nowMs } = useStore(now);
  const [armedMs, setArmedMs] = useState<number | null>(null);
  const [caught, setCaught] = useState<Caught | null>(null);
  const isArmed = armedMs !== null;
  useEffect(() => {
    const found = armedMs !== null && link === "live" && catchMove(stand, plan, armedMs, nowMs);
    if (!found) return;
    setCaught(found);
    setArmedMs(null);
  }, [stand, plan, armedMs, link, nowMs]);

  const toggle = () => {
    setArmedMs(isArmed || caught ? null : serverNowMs());
    setCaught(null);
  };
  const tools = (
    <>
      {!caught && (
        <span className="dim">
          {isArmed ? "Waiting for" : "Compares valves, from"} a move of {TRAVELS[plan.unit]} {plan.unit}
        </span>
      )}
      <button type="button" disabled={link !== "live" && !isArmed && !caught} onClick={toggle}>
        {isArmed || caught ? "Clear capture" : "Start capture"}
      </button>
    </>
  );
  return (
    <Panel title="Capture" tools={tools}>
      {caught && (
        <>
          <ul aria-label="Order of the moves">
            {plan.names.map((name, index) => (
              <li key={name}>
                {name}: <b>{verdict(caught.crossings[index], caught.held.ruler.zeroMs)}</b>
              </li>
            ))}
          </ul>
          <ChartStack stand={stand} plans={[plan]} spanMs={2 * REACH_MS} held={caught.held} />
        </>
      )}
    </Panel>
  );
}
