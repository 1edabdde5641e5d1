/** The viewer without a stand. */

import "./styles/base.css";
import "./styles/frame.css";
import "./styles/panels.css";
import "./people/people.css";
import { createRoot } from "react-dom/client";
import { useStore } from "./live/store";
import { SignOut } from "./people/SignOut";
import { me, signedOut, signInAddress } from "./people/session";
import { Guard } from "./ui/Guard";
import { useAnswer } from "./viewer/requests";
import { Viewer } from "./viewer/Viewer";

function Who() {
  const name = useStore(me)?.name;
  if (useStore(signedOut)) {
    return (
      <a className="danger signed" href={signInAddress()}>
        Signed out: sign in
      </a>
    );
  }
  return (
    name && (
      <p className="signed">
        {name} <SignOut />
      </p>
    )
  );
}

function Shown() {
  const archive = useAnswer<string | null>("/api/archive").value;
  return archive ? (
    <p className="archive">
      Read-only archive <span className="dim">{archive}</span>
    </p>
  ) : (
    <p className="dim">Run viewer, with no stand</p>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(
  <>
    <header className="alone">
      <h1>hotfire</h1>
      <Shown />
      <Who />
    </header>
    <Guard name="The page">
      <Viewer />
    </Guard>
  </>,
);
