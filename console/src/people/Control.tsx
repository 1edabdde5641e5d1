import "./people.css";
import { useState } from "react";
import { now } from "../live/connection";
import { useStore } from "../live/store";
import { Link } from "../ui/navigation";
import { type Crew, HandOver } from "./HandOver";
import { useLoss } from "./loss";
import { type Me, me, signedOut, signInAddress } from "./session";

/** A name comes last, since a long one is cut short. */
function summary(crew: Crew | undefined, name: string | null, lost: boolean): [text: string, tone: string] {
  if (!crew) return ["Control unknown", "caution"];
  const { holder, asking } = crew;
  if (holder === name) {
    return asking.length
      ? [`Control wanted by ${asking.join(", ")}`, "filled caution"]
      : ["You hold control", "filled"];
  }
  if (lost) return [holder ? `Control lost to ${holder}` : "Control lost", "filled caution"];
  if (!holder) return ["Control is free", ""];
  return [
    asking.some((each) => each === name) ? `Control asked of ${holder}` : `Control held by ${holder}`,
    "",
  ];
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
        <footer onClickCapture={() => document.getElementById("hand-over")?.hidePopover()}>
          <Link href="/account">Your account, and who is connected</Link>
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
