/** Each symbol's origin is the point on which its pipes line up, and they end at the edges of its box. */

import type { ReactNode } from "react";
import type { ValveStatus } from "../api/types";

type Position = ValveStatus["sensed"];

function Figure({ box, children }: { box: [number, number, number, number]; children: ReactNode }) {
  return (
    <svg className="symbol" viewBox={box.join(" ")} width={box[2]} height={box[3]} aria-hidden="true">
      {children}
    </svg>
  );
}

const BOW_TIE = "M-16 -10V10L16 -10V10Z";

function Inline({ top, isChecked, children }: { top: number; isChecked?: boolean; children: ReactNode }) {
  return (
    <Figure box={[-16, top, isChecked ? 58 : 32, 11 - top]}>
      {children}
      {isChecked && <path d="M16 0H24M24 -8V8L38 0ZM38 -9V9M38 0H42" />}
    </Figure>
  );
}

interface ValveProps {
  isBall?: boolean;
  isChecked?: boolean;
  commanded: Position;
  sensed: Position;
}

/** The actuator shows the command, and the body what is sensed. */
export function ValveSymbol({ isBall, isChecked, commanded, sensed }: ValveProps) {
  const [head, body] = [commanded ?? "unknown", sensed ?? "unknown"];
  return (
    <Inline top={-24} isChecked={isChecked}>
      <path d="M0 0V-11" />
      <path
        className={head === "between" ? "fixed" : head}
        d={isBall ? "M-9 -13a9 9 0 0 1 18 0v2h-18Z" : "M-6 -23h12v12h-12Z"}
      />
      <path className={body} d={BOW_TIE} />
      {sensed === "between" && <path className="open" d="M-16 -10V10L0 0Z" />}
      {isBall && <circle className={`ball ${body}`} r="6" />}
    </Inline>
  );
}

export function IgniterSymbol({ commanded, sensed }: ValveProps) {
  return (
    <Inline top={-11}>
      <path className={commanded ?? "unknown"} d="M-16 -6h12v12h-12Z" />
      <path className={sensed ?? "unknown"} d="M11 -11L0 2H6L4 11L16 -2H9Z" />
    </Inline>
  );
}

export function RegulatorSymbol() {
  return (
    <Inline top={-24}>
      <path className="fixed" d={BOW_TIE} />
      <path d="M0 0V-14M-8 -14a8 8 0 0 1 16 0Z" />
      <path className="bare" d="M8 -14H16V-10" />
    </Inline>
  );
}

export function OrificeSymbol({ isChecked }: { isChecked?: boolean }) {
  return (
    <Inline top={-11} isChecked={isChecked}>
      <path className="bare" d="M-16 0H16M-10 -11Q0 2 10 -11M-10 11Q0 -2 10 11" />
    </Inline>
  );
}

export function CheckSymbol() {
  return (
    <Figure box={[-12, -10, 24, 20]}>
      <path d="M-12 0H-7M-7 -8V8L7 0ZM7 -9V9M7 0H12" />
    </Figure>
  );
}

export function VentSymbol() {
  return (
    <Figure box={[0, -8, 16, 16]}>
      <path className="bare" d="M0 0H15M7 -7L15 0L7 7" />
    </Figure>
  );
}

export function JunctionSymbol() {
  return (
    <Figure box={[-5, -5, 10, 10]}>
      <circle className="open" r="5" />
    </Figure>
  );
}

export function BottleSymbol() {
  return (
    <Figure box={[-14, -32, 28, 58]}>
      <path d="M-14 26V-10a14 14 0 0 1 28 0V26ZM-4 -24V-31H4V-24" />
    </Figure>
  );
}

export function SupplySymbol() {
  return (
    <Figure box={[-20, -11, 40, 22]}>
      <path d="M-20 -10H8L20 0L8 10H-20Z" />
    </Figure>
  );
}

export function ChamberSymbol() {
  return (
    <Figure box={[-48, -34, 96, 68]}>
      <path d="M-48 -33H-10L10 -11Q30 -28 47 -31V31Q30 28 10 11L-10 33H-48ZM-41 -33V33" />
    </Figure>
  );
}

/** `level` is null while it is unknown, and undefined for a tank that is not weighed. */
export function TankSymbol({ level }: { level?: number | null }) {
  const height = 60 * Math.max(0, Math.min(1, level ?? 0));
  return (
    <Figure box={[-22, -46, 44, 92]}>
      <path d="M-21 -32a21 14 0 0 1 42 0V32a21 14 0 0 1 -42 0Z" />
      {level !== undefined && <path className={level === null ? "unknown" : ""} d="M-14 -30h28v60h-28Z" />}
      {height > 0 && <rect className="fixed" x="-14" y={30 - height} width="28" height={height} />}
    </Figure>
  );
}
