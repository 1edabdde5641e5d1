import type { ReactNode } from "react";
import { Panel } from "../ui/Panel";
import { BANDS } from "./Pipes";
import * as symbols from "./symbols";

const LINES = [
  ...BANDS,
  { style: "medium over", label: "over MEOP" },
  { style: "medium inferred", label: "inferred through an open valve" },
  { style: "unmeasured", label: "unknown: may hold pressure" },
];

export function LineLegend() {
  return (
    <ul className="key" aria-label="Lines">
      {LINES.map(({ style, label }) => (
        <li key={style}>
          <svg className={`pipe ${style}`} width="36" height="10" aria-hidden="true">
            <path className="run" d="M0 5H36" />
          </svg>
          {label}
        </li>
      ))}
    </ul>
  );
}

const { ValveSymbol } = symbols;
const SYMBOLS: Record<string, ReactNode> = {
  "Solenoid valve, closed": <ValveSymbol commanded="closed" sensed="closed" />,
  "Ball valve, open": <ValveSymbol isBall commanded="open" sensed="open" />,
  "Commanded (CMD) open, sensed (SNS) closed": <ValveSymbol commanded="open" sensed="closed" />,
  Unknown: <ValveSymbol commanded={null} sensed={null} />,
  "Check valve": <symbols.CheckSymbol />,
  Regulator: <symbols.RegulatorSymbol />,
  Orifice: <symbols.OrificeSymbol />,
  Igniter: <symbols.IgniterSymbol commanded="closed" sensed="closed" />,
  Supply: <symbols.SupplySymbol />,
  "Open air": <symbols.VentSymbol />,
};

export function SymbolLegend() {
  return (
    <Panel title="Symbols">
      <ul className="key">
        {Object.entries(SYMBOLS).map(([label, symbol]) => (
          <li key={label}>
            {symbol}
            {label}
          </li>
        ))}
      </ul>
      <p className="empty dim">
        A solenoid is sensed by its coil's current, which does not prove that it moved.
      </p>
    </Panel>
  );
}
