import { useMemo, useRef } from "react";
import type { StateInfo } from "../api/types";
import { CELL, onwardSteps, placeStates, route } from "../model/diagram";
import type { Footnote } from "../model/states";
import { once } from "../ui/clicks";
import type { StandProps } from "./props";

const ONWARD_SHIFT = 7;

interface Props extends StandProps {
  inView: StateInfo | null; // the state whose plan is shown
  noteOf: (name: string) => Footnote | undefined;
  refusalOf: (state: StateInfo) => string | null;
  onLook: (state: StateInfo | null) => void;
  onChoose: (state: StateInfo, byMouse: boolean) => void;
}

function tracks(count: number, size: number): string {
  return `repeat(${count}, ${CELL.margin}fr ${size - 2 * CELL.margin}fr ${CELL.margin}fr)`;
}

export function Diagram({ stand, status, inView, noteOf, refusalOf, onLook, onChoose }: Props) {
  const { placed, rows, columns } = useMemo(() => placeStates(stand.states, stand.boot_state), [stand]);
  const pointer = useRef(""); // Safari calls every click a mouse's
  const arrow = ([from, to]: [string, string], isOnward: boolean) => {
    const [start, end] = [from, to].map((name) => placed.find(({ state }) => state.name === name));
    if (!start || !end || start === end) return null;
    const points = route(start, end, isOnward ? ONWARD_SHIFT : 0).join(" ");
    return <polyline key={`${from}\n${to}`} className={isOnward ? "onward" : ""} points={points} />;
  };
  // An abort state can be entered from anywhere, and Debug opens every way: arrows would say nothing.
  const exits = stand.states.find(({ name }) => name === status?.state)?.exits ?? [];
  const ways = stand.states.filter(
    ({ name, is_abort }) => !is_abort && exits.includes(name) && !noteOf(name),
  );

  return (
    <div className="state-diagram">
      <div
        style={{
          gridTemplate: `${tracks(rows, CELL.height)} / ${tracks(columns, CELL.width)}`,
          minWidth: columns * 90,
        }}
      >
        <svg
          viewBox={`0 0 ${columns * CELL.width} ${rows * CELL.height}`}
          preserveAspectRatio="none"
          aria-hidden="true"
        >
          <marker
            id="arrowhead"
            refX="6"
            refY="3.5"
            markerWidth="6"
            markerHeight="7"
            orient="auto"
            markerUnits="userSpaceOnUse"
          >
            <path d="M0 0L6 3.5L0 7z" />
          </marker>
          {status && ways.map(({ name }) => arrow([status.state, name], false))}
          {status && onwardSteps(stand.states, inView?.name ?? status.state).map((step) => arrow(step, true))}
        </svg>
        {placed.map(({ state, row, column }) => {
          const note = noteOf(state.name);
          const isCurrent = status?.state === state.name;
          const tone = state.is_abort || state.leads_to_burn ? "danger" : "";
          return (
            <button
              key={state.name}
              type="button"
              className={`${tone} ${isCurrent ? "filled" : ""} ${state === inView ? "in-view" : ""}`}
              style={{ gridRow: 3 * row + 2, gridColumn: 3 * column + 2 }}
              aria-label={state.name}
              aria-current={isCurrent}
              aria-disabled={refusalOf(state) !== null}
              aria-describedby={note ? `reason-${note.mark}` : "states-refusal"}
              onPointerEnter={({ pointerType }) => pointerType === "mouse" && onLook(state)}
              onPointerLeave={({ pointerType }) => pointerType === "mouse" && onLook(null)}
              onPointerDown={({ pointerType }) => {
                pointer.current = pointerType;
              }}
              onFocus={({ target }) => target.matches(":focus-visible") && onLook(state)}
              onBlur={() => onLook(null)}
              onClick={once(({ detail }) => onChoose(state, detail > 0 && pointer.current === "mouse"))}
            >
              {state.name}
              {note && !isCurrent && <span className="mark">{note.mark}</span>}
            </button>
          );
        })}
      </div>
    </div>
  );
}
