import { useState } from "react";
import type { Schemas, Stand } from "../api/types";
import { decline, request } from "../live/commands";
import { usePolled } from "../live/polling";
import { useStore } from "../live/store";
import { timeOfDay } from "../model/format";
import { useOperatorRefusal } from "../people/rights";
import { CommandButton } from "../ui/CommandButton";
import { Confirm } from "../ui/Confirm";
import { go, place } from "../ui/navigation";
import { NoLiveData } from "../ui/Panel";
import type { TabProps } from "./props";

type Line = Schemas["ChecklistLine"];

function Condition({ line: { condition, outcome, tick } }: { line: Line }) {
  const holds = outcome?.holds ?? null;
  const word = holds === null ? "unknown" : holds ? "holds" : "does not hold";
  return (
    <span className={(tick ? holds !== true : holds === null) ? "caution" : "dim"}>
      When {condition}. Now {word}
      {outcome && ` (${outcome.readings})`}.{holds && !tick && " It waits for its turn."}
    </span>
  );
}

function Item({ stand, file, line }: { stand: Stand; file: string; line: Line }) {
  const refusal = useOperatorRefusal();
  const [waiving, setWaiving] = useState(false);
  const { tick, condition, text } = line;
  const send = (on: boolean) =>
    request(on ? "Tick" : "Untick", "/api/checkout/checklist/tick", { file, line: line.line, on });
  const toggle = () => {
    if (refusal) decline("Tick", refusal);
    else if (condition !== null && !tick) setWaiving(true);
    else void send(!tick);
  };
  return (
    <>
      <label className="item">
        <input type="checkbox" aria-label={text} checked={tick !== null} onChange={toggle} />
        <span>
          {text}
          {condition !== null && <Condition line={line} />}
        </span>
        {tick && (
          <span className={tick.action === "waived" ? "caution" : "dim"} title={tick.readings}>
            {tick.action === "met" ? "met" : `${tick.action} by ${tick.by}`} at{" "}
            {timeOfDay(tick.time_ns, stand)}
          </span>
        )}
      </label>
      {waiving && !tick && (
        <Confirm
          title="Waive its condition?"
          action="Waive"
          onConfirm={() => send(true)}
          onClose={() => setWaiving(false)}
        >
          <p>This item ticks itself. The run will say that you waived it.</p>
        </Confirm>
      )}
    </>
  );
}

function Checklist({ stand, list }: { stand: Stand; list: Schemas["ChecklistProgress"] }) {
  const { file, title, begun, ticked, items } = list;
  const lines = usePolled(
    `/api/checkout/checklist?${new URLSearchParams({ file })}` as "/api/checkout/checklist",
  );
  const refusal = useOperatorRefusal();
  const [restarting, setRestarting] = useState(false);
  const start = () => request(`Start ${title}`, "/api/checkout/checklist/start", { file });
  return (
    <>
      <div className="row">
        <p>
          <b className={ticked === items ? "tag filled" : "tag"}>
            {ticked === items ? "Complete" : `${ticked} of ${items}`}
          </b>
          <span className="dim">
            {begun ? file : "Conditions tick once it is started, or an item is ticked."}
          </span>
        </p>
        <CommandButton
          what={begun ? "Start again" : "Start"}
          refusal={refusal}
          act={() => (begun ? setRestarting(true) : start())}
        />
      </div>
      {restarting && (
        <Confirm
          title={`Start ${title} again?`}
          action="Clear its ticks"
          onConfirm={start}
          onClose={() => setRestarting(false)}
        >
          <p>The run keeps the ticks so far.</p>
        </Confirm>
      )}
      <ol className="checklist" aria-label={title}>
        {lines?.map((line) => (
          <li
            key={line.line}
            className={line.kind}
            style={{ paddingLeft: `${2 * Math.max(0, line.depth - 1)}ch` }}
          >
            {line.kind === "heading" && <h3>{line.text}</h3>}
            {line.kind === "text" && <p>{line.text}</p>}
            {line.kind === "item" && <Item stand={stand} file={file} line={line} />}
          </li>
        ))}
      </ol>
    </>
  );
}

export function Checklists({ stand, status }: TabProps) {
  const lists = usePolled("/api/checkout/checklists");
  const chosen = useStore(place).searchParams.get("file");
  if (!status || !lists) return <NoLiveData />;
  const list = lists.find(({ file }) => file === chosen) ?? lists[0];
  if (!list)
    return <p className="empty dim">The profile has none. Put Markdown files in its checklists folder.</p>;
  return (
    <>
      <div className="choices">
        {lists.map(({ file, title, ticked, items }) => (
          <button
            key={file}
            type="button"
            aria-pressed={file === list.file}
            onClick={() => go(`?${new URLSearchParams({ tab: "Checklists", file })}`, "replaceState")}
          >
            {title} {ticked}/{items}
          </button>
        ))}
      </div>
      <Checklist key={list.file} stand={stand} list={list} />
    </>
  );
}
