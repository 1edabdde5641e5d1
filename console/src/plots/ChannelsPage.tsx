import { useState } from "react";
import type { ChannelInfo, Reading } from "../api/types";
import { usePolled } from "../live/polling";
import { NO_DATA } from "../model/bars";
import { formatDuration } from "../model/format";
import { matches } from "../model/search";
import type { StandProps } from "../panels/props";
import { Readout } from "../panels/Readout";
import { Guard } from "../ui/Guard";
import { Panel } from "../ui/Panel";
import "./channels.css";

interface Row {
  channel: ChannelInfo;
  board: string;
  reading: Reading | undefined;
  raw: number | null;
  rateHz: number | null;
}

const COLUMNS = {
  Channel: ({ channel }) => channel.name,
  Value: ({ reading }) => (reading?.value == null ? null : reading.value - (reading.tare ?? 0)),
  Unit: ({ channel }) => channel.unit,
  Raw: ({ raw }) => raw,
  Rate: ({ rateHz }) => rateHz,
  Age: ({ reading }) => reading?.age_ms ?? null,
  Problem: ({ reading }) => (reading ?? NO_DATA).problem,
  Board: ({ board }) => board,
  Entity: ({ channel }) => channel.entity,
} satisfies Record<string, (row: Row) => string | number | null>;
type Order = { column: keyof typeof COLUMNS; sign: 1 | -1 };

const UNKNOWN = "–";
const byText = new Intl.Collator("en", { numeric: true }).compare;

/** What is unknown comes last either way. */
function sorted(rows: Row[], { column, sign }: Order): Row[] {
  return rows.toSorted((first, second) => {
    const [a, b] = [COLUMNS[column](first), COLUMNS[column](second)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return sign * (typeof a === "number" ? a - Number(b) : byText(a, `${b}`));
  });
}

function isFound({ channel, board, reading }: Row, search: string): boolean {
  return matches(
    search,
    channel.name,
    channel.entity,
    channel.unit,
    channel.quantity,
    board,
    reading?.problem,
  );
}

function Line({ row: { channel, board, reading, raw, rateHz } }: { row: Row }) {
  const ageMs = reading?.age_ms ?? null;
  return (
    <tr>
      <th scope="row">{channel.name}</th>
      <td>{reading?.value == null ? UNKNOWN : <Readout reading={reading} unit={channel.unit} />}</td>
      <td>{channel.unit}</td>
      <td>{raw === null ? UNKNOWN : Number.isInteger(raw) ? raw : raw.toFixed(4)}</td>
      <td>{rateHz === null ? UNKNOWN : `${rateHz.toFixed(1)} Hz`}</td>
      <td>{ageMs === null ? UNKNOWN : ageMs < 1000 ? `${ageMs} ms` : formatDuration(ageMs)}</td>
      <td className="caution">{(reading ?? NO_DATA).problem}</td>
      <td>{board}</td>
      <td>{channel.entity}</td>
    </tr>
  );
}

export function ChannelsPage({ stand, status }: StandProps) {
  const polled = usePolled("/api/channels");
  const [search, setSearch] = useState("");
  const [order, setOrder] = useState<Order | null>(null);
  const arriving = status && polled;
  const rows = stand.channels.map((channel): Row => {
    const board = stand.boards.find(({ id }) => id === channel.board);
    const meter = arriving?.find(({ name }) => name === channel.name);
    return {
      channel,
      board: board ? `${board.id} ${board.key}` : "derived",
      reading: status?.readings.find(({ name }) => name === channel.name),
      raw: (board && meter?.raw) ?? null,
      rateHz: meter?.rate_hz ?? null,
    };
  });
  const found = rows.filter((row) => isFound(row, search));
  const totalHz = rows.reduce((sum, { channel, rateHz }) => sum + (channel.board ? (rateHz ?? 0) : 0), 0);
  const valued = rows.filter(({ reading }) => reading?.value != null).length;

  const tools = (
    <>
      <output aria-label="Ingest" aria-live="off" className={arriving ? "" : "caution"}>
        {arriving
          ? `${Math.round(totalHz)} samples/s; ${valued} of ${rows.length} have a value`
          : "No live data"}
      </output>
      <input
        type="search"
        aria-label="Search"
        placeholder="Name, board, unit or problem"
        maxLength={200}
        value={search}
        onChange={({ target }) => setSearch(target.value)}
      />
    </>
  );
  return (
    <main className="channel-table">
      <Panel title="Channels" tools={tools}>
        <table>
          <thead>
            <tr>
              {(Object.keys(COLUMNS) as Order["column"][]).map((column) => {
                const sign = order?.column === column ? order.sign : 0;
                return (
                  <th key={column} aria-sort={sign ? (sign > 0 ? "ascending" : "descending") : undefined}>
                    <button type="button" onClick={() => setOrder({ column, sign: sign > 0 ? -1 : 1 })}>
                      {column}
                      {sign !== 0 && (sign > 0 ? " ↑" : " ↓")}
                    </button>
                  </th>
                );
              })}
            </tr>
          </thead>
          <tbody>
            {(order ? sorted(found, order) : found).map((row) => (
              <Guard key={row.channel.name} name={row.channel.name}>
                <Line row={row} />
              </Guard>
            ))}
          </tbody>
        </table>
        {!found.length && <p className="empty dim">No channel matches.</p>}
      </Panel>
    </main>
  );
}
