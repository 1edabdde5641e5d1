/** One of the three tables, with a column for each state. */

import { Fragment } from "react";
import type { Schemas } from "../api/types";
import { Link } from "../ui/navigation";
import { stateNames } from "./config";
import { send, type View } from "./draft";
import { Group } from "./Entry";
import { Findings, fileUrl } from "./Findings";
import { Input, type Kind, type Value } from "./Input";

type Name = Schemas["DraftGrid"]["name"];

interface Style {
  hint: string;
  corner: string;
  input: Kind;
  read: (cell: string) => unknown;
  write: (value: Value | null) => string;
  isSet: (cell: string) => boolean;
}

const isOne = (cell: string) => Number(cell.replace(",", ".")) === 1;
const isZero = (cell: string) => Number(cell) === 0;

const STYLES: Record<Name, Style> = {
  positions: {
    hint: "Where each valve is in each state. With “stay” it is not commanded, and remains as it was.",
    corner: "Valve",
    input: { kind: "choice", options: ["OPEN", "CLOSE"], absent: "stay", size: 3 },
    read: (cell) => cell.toUpperCase().replace(/^CLOSED$/, "CLOSE"),
    write: (value) => String(value ?? ""),
    isSet: (cell) => cell.toUpperCase() === "OPEN",
  },
  delays: {
    hint: "How many seconds after entering a state each valve moves.",
    corner: "Valve",
    input: { kind: "text", absent: "0", size: 5 },
    read: (cell) => (isZero(cell) ? "" : cell),
    write: (value) => String(value ?? 0),
    isSet: (cell) => !isZero(cell),
  },
  transitions: {
    hint: "Which state (column) may follow which (row). Abort works from every state, whatever this says.",
    corner: "From",
    input: { kind: "flag" },
    read: isOne,
    write: (value) => (value ? "1" : "0"),
    isSet: isOne,
  },
};

export function Grid({ view, name }: { view: View; name: Name }) {
  const grid = view.grids.find((each) => each.name === name);
  if (!grid) return null;
  const { hint, corner, input, read, write, isSet } = STYLES[name];
  const states = stateNames(view);
  const findings = view.findings.filter(({ file }) => file === grid.file);
  const lines = new Set(grid.rows?.map(({ line }) => line));
  return (
    <Group title={name} hint={hint}>
      <Findings findings={findings.filter(({ line }) => !lines.has(line))} />
      <div className="cells">
        <table>
          <thead>
            <tr>
              <th>{corner}</th>
              {states.map((state) => (
                <th key={state}>{state}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {grid.rows?.map(({ name: row, line, cells }) => (
              <Fragment key={row}>
                <tr>
                  <th scope="row">{row}</th>
                  {states.map((column, place) => (
                    <td key={column} className={isSet(cells[place] ?? "") ? "set" : undefined}>
                      <Input
                        {...input}
                        name={`${row} ${name === "transitions" ? "to" : "in"} ${column}`}
                        value={read(cells[place] ?? "")}
                        commit={(value) =>
                          send({ do: "set cell", grid: name, row, column, value: write(value) })
                        }
                      />
                    </td>
                  ))}
                </tr>
                {findings.some((finding) => finding.line === line) && (
                  <tr>
                    <td colSpan={states.length + 1} className="about-row">
                      <Findings findings={findings.filter((finding) => finding.line === line)} />
                    </td>
                  </tr>
                )}
              </Fragment>
            ))}
          </tbody>
        </table>
      </div>
      <p className="dim">
        Rows and columns follow the valves and states. The file is{" "}
        <Link href={fileUrl(grid.file)}>{grid.file}</Link>.
      </p>
    </Group>
  );
}
