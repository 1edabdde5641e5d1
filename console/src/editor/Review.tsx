/** How the draft differs from the profile that is running, and applying it. */

import { useState } from "react";
import type { Schemas, Stand } from "../api/types";
import { NO_LINK } from "../live/commands";
import { now } from "../live/connection";
import { useStore } from "../live/store";
import { useControlRefusal } from "../people/rights";
import { Confirm } from "../ui/Confirm";
import { apply, send, type View } from "./draft";
import { Group } from "./Entry";
import { Findings } from "./Findings";
import { useIsBehind } from "./typing";

const MARKS: Record<string, string> = { "+": "added", "-": "removed", "@": "dim" };

function Diff({ text }: { text: string }) {
  return (
    <pre className="diff">
      {text.split("\n").map((line, index) => (
        <div key={index} className={MARKS[line.charAt(0)]}>
          {line}
        </div>
      ))}
    </pre>
  );
}

function Difference({ file, diff, cells, in_draft, conflict }: Schemas["DraftDifference"]) {
  const [undoing, setUndoing] = useState(false);
  const undo = conflict ? "Keep the folder's" : "Undo these changes";
  return (
    <li className="entry" aria-label={file}>
      <div className="fields">
        <b>{file}</b>
        {in_draft ? (
          <button type="button" className="remove" onClick={() => setUndoing(true)}>
            {undo}
          </button>
        ) : (
          <span className="caution">Changed in the folder. Applying takes this in too.</span>
        )}
        {conflict && (
          <button type="button" onClick={() => send({ do: "overrule file", file })}>
            Keep the draft's
          </button>
        )}
      </div>
      {undoing && (
        <Confirm
          title={undo}
          action="Drop them"
          onConfirm={() => send({ do: "revert file", file })}
          onClose={() => setUndoing(false)}
        >
          <p>The draft's changes to {file} are lost.</p>
        </Confirm>
      )}
      {conflict && (
        <>
          <p className="danger">
            It has been changed in the folder too. Keeping the draft's version undoes this:
          </p>
          <Diff text={conflict} />
          <p>The draft's version:</p>
        </>
      )}
      {cells.map((cell) => (
        <p key={cell}>{cell}</p>
      ))}
      <Diff text={diff} />
    </li>
  );
}

function Consequences({ view }: { view: View }) {
  const locks = view.new_locks.map(({ state, reason }) => `${state} could no longer be entered: ${reason}`);
  return [...view.cautions, ...locks].map((text) => (
    <p key={text} className="caution">
      <b className="tag">{locks.includes(text) ? "New lock" : "Caution"}</b>
      {text}
    </p>
  ));
}

function useObstacle(view: View, stand: Stand): string | null {
  const { status } = useStore(now);
  const refusal = useControlRefusal();
  const isBehind = useIsBehind();
  if (refusal) return refusal;
  if (isBehind) return "some changes are not saved yet";
  if (!view.differences.length) return "this profile is running already";
  if (!view.digest) return "the draft has errors";
  const disputed = view.differences.find(({ conflict }) => conflict);
  if (disputed) return `${disputed.file} was changed in the folder too; choose a version below`;
  if (!status) return NO_LINK;
  if (status.state !== stand.boot_state) return `the stand is not in ${stand.boot_state}`;
  return status.debug ? "Debug is on" : null;
}

function Actions({ view, stand }: { view: View; stand: Stand }) {
  const [step, setStep] = useState<"apply" | "discard" | null>(null);
  const [applying, setApplying] = useState(false);
  const obstacle = useObstacle(view, stand);
  const close = () => setStep(null);
  const go = async () => {
    setApplying(true);
    setApplying(await apply(view));
  };
  if (applying) return <p role="status">Applying. This page reloads when the new run has begun.</p>;
  return (
    <>
      <div className="fields">
        <button
          type="button"
          className="filled"
          disabled={obstacle !== null}
          onClick={() => setStep("apply")}
        >
          Apply
        </button>
        {obstacle && <span className="dim">Not now: {obstacle}.</span>}
        <button
          type="button"
          className="remove"
          disabled={!view.authors.length}
          onClick={() => setStep("discard")}
        >
          Discard the draft
        </button>
      </div>
      {step === "apply" && (
        <Confirm
          title="Apply the draft"
          action="Begin a new run"
          disabled={obstacle !== null}
          onConfirm={go}
          onClose={close}
        >
          <p>This run ends. No valve moves, and positions are unknown until the next transition.</p>
          <p>Every console is away for a few seconds. Bypasses and the poll's answers end.</p>
          <Consequences view={view} />
        </Confirm>
      )}
      {step === "discard" && (
        <Confirm
          title="Discard the draft"
          action="Discard"
          onConfirm={() => send({ do: "discard" })}
          onClose={close}
        >
          <p>The changes by {view.authors.join(", ")} are lost.</p>
        </Confirm>
      )}
    </>
  );
}

export function Review({ view, stand }: { view: View; stand: Stand }) {
  return (
    <>
      <Group title="Apply">
        <p className={view.copies ? "caution" : "dim"}>
          {view.copies
            ? `${view.folder} is read-only or part of hotfire, so the edited profile is kept under ${view.copies}.`
            : `Applying writes to ${view.folder}.`}
        </p>
        <Consequences view={view} />
        {/* A question that is open closes when the draft changes, so what is confirmed is what was read. */}
        <Actions key={view.revision} view={view} stand={stand} />
      </Group>
      <Group title="Difference from the running profile" hint={view.differences.length ? "" : "None."}>
        <ul>
          {view.differences.map((difference) => (
            <Difference key={difference.file} {...difference} />
          ))}
        </ul>
      </Group>
      <Group title="Findings" hint={view.findings.length ? "" : "None."}>
        <Findings findings={view.findings} />
      </Group>
    </>
  );
}
