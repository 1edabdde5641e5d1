import { useEffect, useState } from "react";
import { get } from "../api/http";
import type { Schemas, Stand } from "../api/types";
import { timeOfDay } from "../model/format";

type Verdict = Schemas["CheckResult"]["verdict"];

const WORDS: Record<Verdict, string> = {
  pass: "PASS",
  fail: "FAIL",
  unknown: "NOT JUDGED",
  void: "VOID",
  measured: "MEASURED",
};
const TONES: Record<Verdict, string> = {
  pass: "",
  fail: "danger",
  unknown: "caution",
  void: "caution",
  measured: "",
};

export function VerdictTag({ verdict }: { verdict: Verdict }) {
  return <b className={`tag filled verdict ${TONES[verdict]}`}>{WORDS[verdict]}</b>;
}

function Cell({ cell: { text, verdict } }: { cell: Schemas["Cell"] }) {
  if (!verdict) return <td>{text}</td>;
  if (text === WORDS[verdict]) return <td className={`verdict ${TONES[verdict]}`}>{text}</td>;
  // Colour alone must not say it.
  const mark = { fail: "FAIL ", unknown: "? " }[verdict as string];
  return (
    <td className={TONES[verdict]}>
      {mark && <b>{mark}</b>}
      {text}
    </td>
  );
}

function Table({ table: { headings, rows } }: { table: Schemas["Table"] }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: on a phone it scrolls sideways, which keys must do too
    <section className="wide" aria-label={`Each ${headings[0]?.toLowerCase()}`} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {headings.map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([name, ...cells]) => (
            <tr key={name?.text}>
              <th scope="row">{name?.text}</th>
              {cells.map((cell, column) => (
                <Cell key={headings[column + 1]} cell={cell} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

export function ResultTables({ result }: { result: Schemas["CheckResult"] }) {
  return (
    <>
      {result.tables.map((table) => (
        <Table key={table.headings[0]} table={table} />
      ))}
      {result.notes?.map((note) => (
        <p key={note} className="dim">
          {note}
        </p>
      ))}
    </>
  );
}

function KeptTables({ number }: { number: number }) {
  const [result, setResult] = useState<Schemas["CheckResult"] | null>();
  useEffect(() => {
    get(`/api/checkout/results/${number}` as "/api/checkout/results/{number}").then(
      (entry) => setResult(entry.result),
      () => setResult(null),
    );
  }, [number]);
  if (result === null) return <p className="caution">It could not be fetched. Close it and open it again.</p>;
  return result ? <ResultTables result={result} /> : <p className="dim">Loading</p>;
}

function Kept({ stand, kept, isFirst }: { stand: Stand; kept: Schemas["Listed"]; isFirst: boolean }) {
  const [open, setOpen] = useState(isFirst);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <VerdictTag verdict={kept.verdict} />
        <b>{kept.title}</b>{" "}
        <span className="dim">
          by {kept.by} at {timeOfDay(kept.time_ns, stand)}
        </span>
        <span className="gist">{kept.summary}</span>
      </summary>
      {open && <KeptTables number={kept.number} />}
    </details>
  );
}

/** Results that the run keeps, with the newest open. */
export function KeptResults({ stand, results }: { stand: Stand; results: Schemas["Listed"][] }) {
  return (
    <section className="kept" aria-label="Kept results">
      <h3 className="dim">Kept with the run</h3>
      {!results.length && <p className="empty dim">Nothing yet.</p>}
      {results.map((kept, index) => (
        <Kept key={kept.number} stand={stand} kept={kept} isFirst={index === 0} />
      ))}
    </section>
  );
}
