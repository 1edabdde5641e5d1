import "./people.css";
import { useState } from "react";
import { now } from "../live/connection";
import { useStore } from "../live/store";
import { Link } from "../ui/navigation";
import { type Crew, HandOver } from "./HandOver";
import { useLoss } from "./loss";
import { SignOut } from "./SignOut";
import { type Me, me, signedOut, signInAddress } from "./session";

function summary(crew: Crew | undefined, name: string | null, lost: boolean): [text: string, tone: string] {
  if (!crew) return ["Control unknown", "caution"];
  const { holder, asking } = crew;
  if (holder === name) {
    const who = asking.length > 1 ? `${asking.length} ask` : `${asking[0]} asks`;
    return asking.length ? [`${who} for control`, "filled caution"] : ["You hold control", "filled"];
  }
  if (lost) return [holder ? `Control lost to ${holder}` : "Control lost", "filled caution"];
  if (!holder) return ["Control is free", ""];
  return [asking.some((each) => each === name) ? `Asked ${holder}` : `${holder} holds control`, ""];
}

function SignedIn({ person }: { person: Me }) {
  const crew = useStore(now).status?.crew;
  const [lost, seen] = useLoss(crew?.holder, person.name);
  const [open, setOpen] = useState(false);
  const [text, tone] = summary(crew, person.name, lost);
  return (
    <div className="who">
      <button type="button" className={tone} popoverTarget="hand-over" title={text}>
        <span className="who-name">
          {person.name}
          {person.role === "viewer" && " (viewer)"}
        </span>
        <output aria-label="Control">{text}</output>
      </button>
      <section
        id="hand-over"
        className="hand-over"
        aria-label="Hand-over"
        popover="auto"
        onToggle={({ newState }) => {
          setOpen(newState === "open");
          if (newState === "closed") seen();
        }}
      >
        {lost && <b className="caution">You no longer hold control.</b>}
        {open && <HandOver crew={crew} me={person} />}
        <footer className="row">
          <span onClickCapture={() => document.getElementById("hand-over")?.hidePopover()}>
            <Link href="/account">{person.name}</Link>, {person.role}
          </span>
          <SignOut />
        </footer>
      </section>
    </div>
  );
}

/** Who this browser is, who holds control, and its hand-over. */
export function Control() {
  const person = useStore(me);
  if (useStore(signedOut)) {
    return (
      <div className="who">
        <button type="button" className="filled danger" onClick={() => location.assign(signInAddress())}>
          Signed out: sign in
        </button>
      </div>
    );
  }
  return person && <SignedIn key={person.name} person={person} />;
}
