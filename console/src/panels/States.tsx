import { useState } from "react";
import type { StateInfo } from "../api/types";
import { abortTo, command, decline } from "../live/commands";
import { formatDuration } from "../model/format";
import { footnotes, placeStates } from "../model/states";
import { Confirm } from "../ui/Confirm";
import { once } from "../ui/clicks";
import { NoLiveData, Panel } from "../ui/Panel";
import { FlowForm } from "./FlowForm";
import type { StandProps } from "./props";

const BURN_LAPSE_MS = 15_000;

function enter(state: StateInfo): void {
  if (state.is_abort) abortTo(state.name);
  else command(state.name, "/api/transition", { state: state.name });
}

function BurnConfirm({ state, onClose }: { state: StateInfo; onClose: () => void }) {
  const opened = state.moves.filter(({ open }) => open).sort((a, b) => a.delay_ms - b.delay_ms);
  return (
    <Confirm
      title={`Enter ${state.name}?`}
      action={`Confirm ${state.name}`}
      lapseMs={BURN_LAPSE_MS}
      onConfirm={() => enter(state)}
      onClose={onClose}
    >
      <p>
        {state.hold?.kind === "burn"
          ? `Burns for ${formatDuration(state.hold.duration_ms)}, then goes to ${state.hold.then}.`
          : "May go on to the burn with no further command."}
      </p>
      <ul>
        {opened.map(({ valve, delay_ms }) => (
          <li key={valve}>
            +{(delay_ms / 1000).toFixed(2)} s opens {valve}
          </li>
        ))}
      </ul>
    </Confirm>
  );
}

export function States({ stand, status }: StandProps) {
  const [asked, setAsked] = useState<{ state: StateInfo; enteredNs: number } | null>(null);
  const notes = footnotes(status?.states ?? []);
  const noteOf = (name: string) => notes.find(({ states }) => states.includes(name));
  const { placed, columns } = placeStates(stand.states);
  const close = () => setAsked(null);
  // A second step belongs to the situation in which the first was taken.
  if (asked && (asked.enteredNs !== status?.entered_ns || noteOf(asked.state.name))) close();

  function choose(state: StateInfo) {
    const note = noteOf(state.name);
    close();
    if (note) decline(state.name, note.reason);
    else if (status && (state.leads_to_burn || state.hold?.kind === "flow")) {
      setAsked({ state, enteredNs: status.entered_ns });
    } else enter(state);
  }

  const debug = (
    <button
      type="button"
      className={status?.debug ? "filled caution" : ""}
      aria-pressed={status?.debug ?? false}
      disabled={!status}
      onClick={() => command(`Debug ${status?.debug ? "off" : "on"}`, "/api/debug", { on: !status?.debug })}
    >
      Debug{status && (status.debug ? " is on" : " is off")}
    </button>
  );

  return (
    <Panel title="States" tools={debug}>
      <div className="state-grid" style={{ gridTemplateColumns: `repeat(${columns}, minmax(82px, 1fr))` }}>
        {placed.map(({ state, row, column }) => {
          const note = noteOf(state.name);
          const isCurrent = status?.state === state.name;
          return (
            <button
              key={state.name}
              type="button"
              className={`${state.is_abort || state.leads_to_burn ? "danger" : ""} ${isCurrent ? "filled" : ""}`}
              style={{ gridRow: row, gridColumn: column }}
              aria-label={state.name}
              aria-current={isCurrent}
              aria-disabled={!status || !!note}
              aria-describedby={note && `reason-${note.mark}`}
              onClick={once(() => choose(state))}
            >
              {state.name}
              {note && !isCurrent && <span className="mark">{note.mark}</span>}
            </button>
          );
        })}
      </div>
      <div className="under-states">
        {!status && <NoLiveData />}
        <ul className="reasons" aria-label="Why states are unavailable">
          {notes.map(({ mark, reason }) => (
            <li key={mark}>
              <span className="mark">{mark}</span>
              <span id={`reason-${mark}`}>{reason}</span>
            </li>
          ))}
        </ul>
        {asked &&
          (asked.state.hold?.kind === "flow" ? (
            <FlowForm state={asked.state} hold={asked.state.hold} onClose={close} />
          ) : (
            <BurnConfirm key={asked.state.name} state={asked.state} onClose={close} />
          ))}
      </div>
    </Panel>
  );
}
