/** One quantity over many runs. uPlot draws the axes, and each point is a link laid over them. */

import { useEffect, useRef, useState } from "react";
import uPlot from "uplot";
import { PALETTE } from "../../model/color";
import { Link } from "../../ui/navigation";
import { AXIS, keepFitted } from "../../ui/plot";
import { formatDate } from "../text";

export interface Dot {
  time: string;
  value: number;
  plusMinus: number | null;
  series: string;
  simulated: boolean;
  cutShort: boolean;
  hasRemark: boolean;
  href: string;
  text: string;
}

interface Props {
  title: string;
  unit: string;
  dots: Dot[]; // oldest first
  inOrder: boolean; // evenly spaced, and not by date
  leastSpan?: number;
  beside?: Dot[]; // those of the plots next to it, so that a series looks the same in all
}

type Range = [number, number];

const SHAPES = [
  "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  "M-4-4h8v8h-8z",
  "M0-5l5 9h-10z",
  "M0-5l5 5l-5 5l-5-5z",
  "M0 5l5-9h-10z",
];
const DAY_S = 86_400;

function padded(values: number[], leastSpan: number): Range {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const half = Math.max(high - low, leastSpan) * 0.58 || 1;
  return [(low + high) / 2 - half, (low + high) / 2 + half];
}

function optionsOf(
  x: Range,
  y: Range,
  inOrder: boolean,
  drawn: (plot: uPlot) => void,
): Partial<uPlot.Options> {
  const dates = (ticks: number[], stepS: number) =>
    ticks.map((tick) =>
      formatDate(tick * 1000)
        .slice(0, 16)
        .replace(" ", "\n")
        .slice(0, stepS < DAY_S ? 16 : 10),
    );
  const ordinals = (ticks: number[]) =>
    ticks.map((tick) => (Number.isInteger(tick) && tick ? `${tick}` : ""));
  return {
    padding: [8, 44, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: { x: { time: !inOrder, range: () => x }, y: { range: () => y } },
    axes: [
      {
        ...AXIS,
        size: 44,
        space: inOrder ? 50 : 100,
        values: (_, ticks, __, ___, step) => (inOrder ? ordinals(ticks) : dates(ticks, step)),
      },
      { ...AXIS, size: 64, space: 28, values: (_, ticks) => ticks.map(String) },
    ],
    hooks: { draw: [drawn] },
  };
}

function Shape({ index, simulated }: { index: number; simulated: boolean }) {
  const color = simulated ? "var(--caution)" : PALETTE[index % PALETTE.length];
  return <path d={SHAPES[index % SHAPES.length]} stroke={color} fill={simulated ? "none" : color} />;
}

const MARKS = [
  ["cutShort", "not completed", <circle key="ring" r="8" className="ring" />],
  ["hasRemark", "has a remark", <path key="tick" d="M2-2l7-7" className="ring" />],
] as const;

export function Dots({ title, unit, dots, inOrder, leastSpan, beside = dots }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const [area, setArea] = useState<uPlot.BBox | null>(null);
  const [near, setNear] = useState<string | null>(null);
  const xs = dots.map((dot, i) => (inOrder ? i + 1 : Date.parse(dot.time) / 1000));
  const ends = dots.flatMap(({ value, plusMinus }) => [value - (plusMinus ?? 0), value + (plusMinus ?? 0)]);
  const [x0, x1] = padded(dots.length ? xs : [1], inOrder ? 1 : 600);
  const [y0, y1] = padded(dots.length ? ends : [0], leastSpan ?? Math.abs(ends[0] ?? 0) / 100);

  useEffect(() => {
    const element = host.current as HTMLElement;
    const size = { width: element.clientWidth, height: element.clientHeight };
    const options = optionsOf([x0, x1], [y0, y1], inOrder, ({ bbox }) => setArea({ ...bbox }));
    const corners = [
      [x0, x1],
      [y0, y1],
    ] as uPlot.AlignedData;
    const series = [{}, { paths: () => null, points: { show: false } }];
    return keepFitted(new uPlot({ ...options, ...size, series }, corners, element), element);
  }, [x0, x1, y0, y1, inOrder]);

  const names = [...new Map(dots.map((dot) => [dot.series, dot.simulated]))].sort();
  const everyName = [...new Set(beside.map((dot) => dot.series))].sort();
  const indexOf = (series: string) => everyName.indexOf(series);
  const pointOf = (dot: Dot, i: number, { left, top, width, height }: uPlot.BBox) => {
    const perUnit = height / (y1 - y0) / uPlot.pxRatio;
    const x = (left + (width * ((xs[i] as number) - x0)) / (x1 - x0)) / uPlot.pxRatio;
    const y = top / uPlot.pxRatio + (y1 - dot.value) * perUnit;
    const reach = (dot.plusMinus ?? 0) * perUnit;
    const show = () => setNear(dot.text);
    return (
      // The table has the same links, so that the keyboard need not pass through every point.
      <Link key={i} href={dot.href} aria-label={dot.text} tabIndex={-1} onPointerEnter={show}>
        <g transform={`translate(${x} ${y})`}>
          <circle r="11" fill="transparent" />
          {reach > 0 && <path className="reach" d={`M0 ${-reach}V${reach}`} />}
          <Shape index={indexOf(dot.series)} simulated={dot.simulated} />
          {MARKS.map(([key, , mark]) => dot[key] && mark)}
        </g>
      </Link>
    );
  };

  return (
    <figure className="dots" aria-label={`Trend of ${title}`} onPointerLeave={() => setNear(null)}>
      <h3>
        {title}
        {unit && <span className="dim">, {unit}</span>}
      </h3>
      <div className="axes">
        <div ref={host} />
        {/* Afresh for each width, so that no point which lay outside a narrowed plot stays unpainted. */}
        <svg key={area?.width} aria-label="Points">
          {area && dots.map((dot, i) => pointOf(dot, i, area))}
        </svg>
      </div>
      <figcaption>
        {!dots.length && <span className="dim">No run has a value for this.</span>}
        {near && <span className="near">{near}</span>}
        {names.map(([name, simulated]) => (
          <span key={name}>
            <svg viewBox="-9 -9 18 18" aria-hidden>
              <Shape index={indexOf(name)} simulated={simulated} />
            </svg>
            {name}
          </span>
        ))}
        {MARKS.map(
          ([key, meaning, mark]) =>
            dots.some((dot) => dot[key]) && (
              <span key={key}>
                <svg viewBox="-9 -9 18 18" aria-hidden>
                  {mark}
                </svg>
                {meaning}
              </span>
            ),
        )}
      </figcaption>
    </figure>
  );
}
