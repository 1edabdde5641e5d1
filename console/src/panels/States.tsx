import { useState } from "react";
import type { Stand, StateInfo, Status } from "../api/types";
import { abortTo, command, decline, NO_LINK } from "../live/commands";
import { footnotes } from "../model/states";
import { useControlRefusal, useOperatorRefusal } from "../people/rights";
import { CommandButton } from "../ui/CommandButton";
import { Confirm, LAPSE_MS } from "../ui/Confirm";
import { Guard } from "../ui/Guard";
import { NoLiveData, Panel } from "../ui/Panel";
import { Diagram } from "./Diagram";
import { FlowForm } from "./FlowForm";
import { Plan } from "./Plan";
import type { StandProps } from "./props";
import { Readiness } from "./Readiness";
import { Script } from "./Script";

function enter({ name }: StateInfo): void {
  command(`Enter ${name}`, "/api/transition", { state: name });
}

function SecondStep(props: { stand: Stand; status: Status; state: StateInfo; onClose: () => void }) {
  const { stand, status, state, onClose } = props;
  if (state.hold?.kind === "flow") return <FlowForm state={state} hold={state.hold} onClose={onClose} />;
  return (
    <Confirm
      title={`Enter ${state.name}?`}
      action={`Confirm ${state.name}`}
      lapseMs={LAPSE_MS}
      onConfirm={() => enter(state)}
      onClose={onClose}
    >
      <Guard name="The plan">
        <Plan state={state} status={status} />
      </Guard>
      {state.leads_to_burn && state.hold?.kind !== "burn" && (
        <b className="danger">May go on to the burn with no further command.</b>
      )}
      <Guard name="The readiness">{state.leads_to_burn && <Readiness stand={stand} status={status} />}</Guard>
    </Confirm>
  );
}

function Debug({ status }: Pick<StandProps, "status">) {
  const on = status?.debug ?? false;
  return (
    <CommandButton
      what={`Debug ${on ? "off" : "on"}`}
      className={on ? "filled caution" : ""}
      aria-pressed={on}
      refusal={useControlRefusal()}
      disabled={!status}
      act={(what) => command(what, "/api/debug", { on: !on })}
    >
      Debug{status && (on ? " is on" : " is off")}
    </CommandButton>
  );
}

export function States({ stand, status }: StandProps) {
  const [looked, setLooked] = useState<StateInfo | null>(null);
  const [asked, setAsked] = useState<{ state: StateInfo; enteredNs: number } | null>(null);
  const [notOperator, notInControl] = [useOperatorRefusal(), useControlRefusal()];
  const notes = footnotes(status?.states ?? []);
  const noteOf = (name: string) => notes.find(({ states }) => states.includes(name));
  const refusalOf = ({ name, is_abort }: StateInfo) =>
    noteOf(name)?.reason ?? (is_abort ? notOperator : status ? notInControl : NO_LINK);
  const script = stand.states.find(({ name }) => name === status?.state)?.script;
  // The current state has a plan only where it can be entered again, and that must not hide its script.
  const previewed =
    looked && looked.name === status?.state && (script || noteOf(looked.name)) ? null : looked;
  const close = () => setAsked(null);
  // A second step belongs to the situation in which the first was taken.
  if (asked && (asked.enteredNs !== status?.entered_ns || refusalOf(asked.state))) close();

  /** A mouse has shown the plan by pointing. A key or a finger has not, and may have slipped. */
  function choose(state: StateInfo, byMouse: boolean) {
    const refusal = refusalOf(state);
    close();
    setLooked(refusal ? state : null);
    if (refusal) decline(`Enter ${state.name}`, refusal);
    else if (state.is_abort) abortTo(state.name);
    else if (byMouse && !state.leads_to_burn && state.hold?.kind !== "flow") enter(state);
    else if (status) setAsked({ state, enteredNs: status.entered_ns });
  }

  return (
    <Panel title="States" tools={<Debug status={status} />}>
      <Diagram
        {...{ stand, status, noteOf, refusalOf }}
        inView={asked?.state ?? previewed}
        onLook={setLooked}
        onChoose={choose}
      />
      <div className="under-states">
        {!status && <NoLiveData />}
        {script && status?.timer?.line != null && <Script script={script} line={status.timer.line} />}
        <p id="states-refusal" className="caution">
          {notInControl && `${notOperator ? "You cannot command" : "You can only abort"}: ${notInControl}.`}
        </p>
        <ul className="reasons" aria-label="Why states are unavailable">
          {notes.map(({ mark, reason }) => (
            <li key={mark}>
              <span className="mark">{mark}</span>
              <span id={`reason-${mark}`}>{reason}</span>
            </li>
          ))}
        </ul>
        {status && previewed && !asked && (
          <section className="state-preview" aria-label="Preview">
            <h3>{previewed.name}</h3>
            {refusalOf(previewed) && <p className="caution">Not now: {refusalOf(previewed)}</p>}
            <Guard name="The plan">
              <Plan state={previewed} status={status} />
            </Guard>
          </section>
        )}
        {status && asked && (
          <SecondStep
            key={asked.state.name}
            stand={stand}
            status={status}
            state={asked.state}
            onClose={close}
          />
        )}
      </div>
    </Panel>
  );
}
