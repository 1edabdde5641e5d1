import { type ReactNode, useEffect, useRef, useState } from "react";
import { around, fine, type Range, ticks, valueAt } from "./numbers";
import type { Sensor } from "./types";

const LEFT_PX = 60;
const RIGHT_PX = 24;
const TOP_PX = 8;
const BOTTOM_PX = 22;

type Scale = (value: number) => number;

interface GraphProps {
  name: string;
  height: number;
  xs: Range;
  ys: Range;
  children: (x: Scale, y: Scale) => ReactNode;
}

/** Drawn at its true size, so that its text is never scaled down. */
function Graph({ name, height, xs, ys, children }: GraphProps) {
  const host = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(300);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.max(200, entry?.contentRect.width ?? 0)));
    observer.observe(host.current as HTMLDivElement);
    return () => observer.disconnect();
  }, []);
  const [across, down] = [width - LEFT_PX - RIGHT_PX, height - TOP_PX - BOTTOM_PX];
  const x: Scale = (value) => ((value - xs[0]) / (xs[1] - xs[0])) * across;
  const y: Scale = (value) => ((ys[1] - value) / (ys[1] - ys[0])) * down;
  return (
    <div ref={host} className="graph">
      <svg width={width} height={height} role="img" aria-label={name}>
        <g transform={`translate(${LEFT_PX} ${TOP_PX})`}>
          {ticks(xs, across / 64).map((tick) => (
            <g key={tick} transform={`translate(${x(tick)} 0)`}>
              <line className="grid" y2={down} />
              <text y={down + 16} textAnchor="middle">
                {tick}
              </text>
            </g>
          ))}
          {ticks(ys, down / 20).map((tick) => (
            <g key={tick} transform={`translate(0 ${y(tick)})`}>
              <line className="grid" x2={across} />
              <text x={-6} y={4} textAnchor="end">
                {tick}
              </text>
            </g>
          ))}
          <svg width={across} height={down} aria-hidden="true">
            {children(x, y)}
          </svg>
        </g>
      </svg>
    </div>
  );
}

function Mark({ x, y, point }: { x: number; y: number; point: Sensor["points"][number] }) {
  if (point.outlier) return <path className="outlier" d={`M${x - 4} ${y - 4}l8 8m0 -8l-8 8`} />;
  return <circle className={point.settled ? "point" : "point unsettled"} cx={x} cy={y} r={3.5} />;
}

function Key({ children, shape }: { children: ReactNode; shape: ReactNode }) {
  return (
    <li>
      <svg width={22} height={12} aria-hidden="true">
        {shape}
      </svg>{" "}
      {children}
    </li>
  );
}

export function Graphs({ sensor, value, whole }: { sensor: Sensor; value: number | null; whole: boolean }) {
  const { points, curve, fitted, uncertainty, unit } = sensor;
  const sheet = points.map((point) => point.datasheet);
  const xs = whole || !fitted ? around([...sensor.span, ...sheet], 0.03) : around(fitted, 0.2);
  const at = (x: number) => valueAt(curve, x);
  const ys = around([...xs.map(at), ...points.map((point) => point.reference)], 0.03);
  const misses = points.map((point) => Math.abs(point.residual));
  const reach = 1.25 * Math.max(uncertainty ?? 0, ...misses, (ys[1] - ys[0]) * 1e-4);
  const [low, high] = fitted ? [Math.min(...fitted), Math.max(...fitted)] : xs;
  const path = (from: number, to: number, x: Scale, y: Scale) =>
    [from, ...curve.map(([knot]) => knot).filter((knot) => from < knot && knot < to), to]
      .toSorted((a, b) => a - b)
      .map((knot) => `${x(knot)},${y(at(knot))}`)
      .join(" ");
  const marks = (x: Scale, y: Scale, of: "reference" | "residual") =>
    points.map((point) => (
      <Mark key={`${point.time_s} ${point.code}`} x={x(point.datasheet)} y={y(point[of])} point={point} />
    ));

  return (
    <>
      <p className="dim">
        True {unit}, against {unit} by the datasheet
      </p>
      <Graph name="Curve" height={220} xs={xs} ys={ys}>
        {(x, y) => (
          <>
            <line className="sheet" x1={x(xs[0])} y1={y(xs[0])} x2={x(xs[1])} y2={y(xs[1])} />
            <polyline className="curve" points={path(low, high, x, y)} />
            {xs[0] < low && <polyline className="curve beyond" points={path(xs[0], low, x, y)} />}
            {high < xs[1] && <polyline className="curve beyond" points={path(high, xs[1], x, y)} />}
            {value !== null && <line className="live" x2="100%" y1={y(value)} y2={y(value)} />}
            {marks(x, y, "reference")}
          </>
        )}
      </Graph>
      <ul className="keys dim">
        <Key shape={<path className="curve" d="M0 6h22" />}>curve</Key>
        {fitted && <Key shape={<path className="curve beyond" d="M0 6h22" />}>extrapolated</Key>}
        <Key shape={<path className="sheet" d="M0 6h22" />}>datasheet</Key>
        <Key shape={<path className="live" d="M0 6h22" />}>now</Key>
        {points.some((point) => !point.settled) && (
          <Key shape={<circle className="point unsettled" cx={11} cy={6} r={3.5} />}>not settled</Key>
        )}
        {points.some((point) => point.outlier) && (
          <Key shape={<path className="outlier" d="M7 2l8 8m0 -8l-8 8" />}>outlier</Key>
        )}
      </ul>
      {points.length > 0 && (
        <>
          <p className="dim">
            Residuals in {unit}: reference less curve
            {uncertainty !== null && `; the band is ±${fine(uncertainty, sensor)}`}
          </p>
          <Graph name="Residuals" height={140} xs={xs} ys={[-reach, reach]}>
            {(x, y) => (
              <>
                {uncertainty !== null && (
                  <path
                    className="band"
                    d={`M${x(low)} ${y(uncertainty)}H${x(high)}V${y(-uncertainty)}H${x(low)}z`}
                  />
                )}
                <line className="sheet" x2="100%" y1={y(0)} y2={y(0)} />
                {marks(x, y, "residual")}
              </>
            )}
          </Graph>
        </>
      )}
    </>
  );
}
