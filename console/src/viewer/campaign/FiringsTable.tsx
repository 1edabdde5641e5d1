import { Link } from "../../ui/navigation";
import type { FiringRow, Firings } from "../types";
import { useQuery } from "./query";
import { figure, firingUrl, RESULTS, when, within } from "./words";

type Value = FiringRow["firing"]["figures"][string];

function Heading({ by, label, unit }: { by: string; label: string; unit?: string }) {
  const [query, change] = useQuery();
  const isOn = (query.get("sort") ?? "time") === by;
  const descending = query.get("descending") !== "false";
  const sort = () => change({ sort: by, descending: isOn && descending ? "false" : null });
  return (
    <th
      className={unit === undefined ? undefined : "number"}
      aria-sort={isOn ? (descending ? "descending" : "ascending") : undefined}
    >
      <button type="button" onClick={sort}>
        {label}
        {unit && <span className="unit">{unit}</span>}
        {isOn && <span aria-hidden>{descending ? " ↓" : " ↑"}</span>}
      </button>
    </th>
  );
}

function remarksOf(value: Value | undefined): string[] {
  if (!value) return ["this run has no such figure"];
  return value.missing ? [value.missing] : value.notes;
}

function Row({ row: { run, firing }, keys, remarks }: { row: FiringRow; keys: string[]; remarks: string[] }) {
  const tone = { completed: "", aborted: "danger" }[firing.result as string] ?? "caution";
  return (
    <tr>
      <th>
        <Link href={firingUrl(run.id, firing.number, firing.t0_s, firing.end_s)}>{when(firing.time)}</Link>
      </th>
      <td className="words">
        {run.simulated && <b className="tag filled caution">Sim</b>}
        {run.live && <b className="tag filled">Live</b>}
        {run.stand}
        <p className="dim">{[run.profile, run.description].filter(Boolean).join(": ")}</p>
        {run.version_of && <p className="caution">Reprocessed with {run.calibration}</p>}
      </td>
      <td className="words">
        <span className={tone}>{RESULTS[firing.result]}</span>
        <p className="dim">{[firing.cause, ...firing.notes].filter(Boolean).join(". ")}</p>
      </td>
      {keys.map((key) => {
        const value = firing.figures[key];
        const own = remarksOf(value);
        const marks = own.map((text) => remarks.indexOf(text) + 1).join();
        return (
          <td key={key} className="number" title={own.join("\n") || undefined}>
            {value?.value != null && figure(value.value)}
            <p className="dim">
              {within(value?.plus_minus ?? null)}
              {marks && <span className={value?.value == null ? "" : "caution"}> [{marks}]</span>}
            </p>
          </td>
        );
      })}
    </tr>
  );
}

export function FiringsTable({ found: { columns, rows }, name }: { found: Firings; name: string }) {
  const keys = columns.map(({ key }) => key);
  const all = rows.flatMap(({ firing }) => keys.flatMap((key) => remarksOf(firing.figures[key])));
  const remarks = [...new Set(all)];
  return (
    <>
      <div className="sideways">
        <table className="across" aria-label={name}>
          <thead>
            <tr>
              <Heading by="time" label="T-0, local time" />
              <Heading by="stand" label="Stand" />
              <Heading by="result" label="Result" />
              {columns.map(({ key, label, unit }) => (
                <Heading key={key} by={key} label={label} unit={unit} />
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <Row key={`${row.run.id} ${row.firing.number}`} row={row} keys={keys} remarks={remarks} />
            ))}
          </tbody>
        </table>
      </div>
      <ol className="notice remarks" aria-label="Remarks">
        {remarks.map((text, i) => (
          <li key={text}>
            <span className="dim">[{i + 1}]</span> {text}
          </li>
        ))}
      </ol>
    </>
  );
}
