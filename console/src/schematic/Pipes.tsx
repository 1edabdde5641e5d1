import type { Layout } from "./layout";
import type { Pressure } from "./live";

/** Each has a width of its own, as well as a colour. */
export const BANDS = [
  { below: 25, style: "vented", label: "under 25 psi" },
  { below: 250, style: "low", label: "25 to 250" },
  { below: 1000, style: "medium", label: "250 to 1000" },
  { below: Infinity, style: "high", label: "over 1000" },
];

function styleOf(place: string | null, pressures: Map<string, Pressure>): string {
  if (place === null) return "lead";
  const pressure = pressures.get(place);
  if (!pressure) return "unmeasured";
  const band = BANDS.find(({ below }) => pressure.psi < below)?.style;
  return [band, pressure.isInferred && "inferred", pressure.isOverMeop && "over"].filter(Boolean).join(" ");
}

type Points = Layout["routes"][number]["points"];

/** Routes share their trunk. Drawn twice, its dashes would fill each other's gaps. */
function pathOf(routes: Points[]): string {
  const runs = routes.flatMap((points) =>
    points.slice(1).map((b, n) => {
      const a = points[n] ?? b;
      const [along, across] =
        Math.abs(a.x - b.x) > Math.abs(a.y - b.y) ? (["x", "y"] as const) : (["y", "x"] as const);
      return {
        along,
        at: Math.round(a[across]),
        from: Math.min(a[along], b[along]),
        to: Math.max(a[along], b[along]),
      };
    }),
  );
  const joined: typeof runs = [];
  for (const run of runs.toSorted((a, b) => a.from - b.from)) {
    const same = joined.find(({ along, at, to }) => along === run.along && at === run.at && to >= run.from);
    if (same) same.to = Math.max(same.to, run.to);
    else joined.push(run);
  }
  return joined
    .map(({ along, at, from, to }) => (along === "x" ? `M${from} ${at}H${to}` : `M${at} ${from}V${to}`))
    .join("");
}

export function Pipes({ layout, pressures }: { layout: Layout; pressures: Map<string, Pressure> }) {
  const lines = [...new Map(layout.routes.map(({ line, place }) => [line, place]))];
  return (
    <svg className="pipes" width={layout.width} height={layout.height} aria-hidden="true">
      {lines.map(([line, place]) => {
        const routes = layout.routes.filter((route) => route.line === line);
        const path = pathOf(routes.map(({ points }) => points));
        const tees = routes.flatMap((route) => route.tees).map(({ x, y }) => `M${x} ${y}h0`);
        return (
          <g key={line} className={`pipe ${styleOf(place, pressures)}`} data-place={place}>
            <path className="gap" d={path} />
            <path className="run" d={path} />
            <path className="tees" d={tees.join("")} />
          </g>
        );
      })}
    </svg>
  );
}
