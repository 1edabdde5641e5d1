import { memo, useState } from "react";
import type { RedlineStatus } from "../api/types";
import { command } from "../live/commands";
import { useControlRefusal } from "../people/rights";
import { CommandButton } from "../ui/CommandButton";
import { Confirm, LAPSE_MS } from "../ui/Confirm";
import { NoLiveData, Panel } from "../ui/Panel";
import type { StandProps } from "./props";

type Props = RedlineStatus & { effect: string; refusal: string | null };

/** Its props are plain values, so a status that changes none of them costs it nothing. */
const Redline = memo(function Redline({ name, armed, over, blind, bypassed_by, effect, refusal }: Props) {
  const [asking, setAsking] = useState(false);
  const bypass = (on: boolean) =>
    command(`${on ? "Bypass" : "Restore"} ${name}`, "/api/bypass", { redline: name, on });
  if (asking && refusal) setAsking(false);
  const verb = bypassed_by ? "Restore" : "Bypass";

  return (
    <li aria-label={name}>
      <div className="row">
        <div>
          <p>{name}</p>
          <p>
            {bypassed_by ? (
              <b className="tag filled caution">Bypassed by {bypassed_by}</b>
            ) : (
              <span className={armed ? "tag" : "tag dim"}>{armed ? `Armed: ${effect}` : "Not armed"}</span>
            )}
            {over &&
              (armed ? <b className="tag filled danger">Crossed</b> : <span className="dim">(crossed)</span>)}
          </p>
        </div>
        <CommandButton
          what={`${verb} ${name}`}
          refusal={refusal}
          aria-label={`${verb} ${name}`}
          act={() => (bypassed_by ? bypass(false) : setAsking(true))}
        >
          {verb}
        </CommandButton>
      </div>
      {blind && <p className="caution">BLIND: {blind}</p>}
      {asking && !bypassed_by && (
        <Confirm
          title="Bypass this redline?"
          action="Confirm bypass"
          lapseMs={LAPSE_MS}
          onConfirm={() => bypass(true)}
          onClose={() => setAsking(false)}
        >
          <p>It stops protecting the stand until it is restored or the run ends. Every console shows this.</p>
        </Confirm>
      )}
    </li>
  );
});

export function Redlines({ stand, status }: StandProps) {
  const refusal = useControlRefusal();
  const state = stand.states.find(({ name }) => name === status?.state);
  const effectOf = (name: string) => {
    if (!status?.started || state?.is_safing || state?.is_abort) return "alarms";
    const line = stand.redlines.find((each) => each.name === name);
    return line?.action === "state" ? `to ${line.target}` : `${line?.action}s`;
  };
  return (
    <Panel title="Redlines">
      {!status && <NoLiveData />}
      {!stand.redlines.length && (
        <p className="empty caution">This profile has none: no reading stops a test.</p>
      )}
      <ul className="list">
        {status?.redlines.map((line) => (
          <Redline key={line.name} {...line} effect={effectOf(line.name)} refusal={refusal} />
        ))}
      </ul>
    </Panel>
  );
}
