import { memo, type ReactNode, useEffect } from "react";
import type { Stand } from "../api/types";
import { sleep } from "../live/sleep";
import { useStore } from "../live/store";
import type { StandProps } from "../panels/props";
import { useOperatorRefusal } from "../people/rights";
import { Guard } from "../ui/Guard";
import { Link, place } from "../ui/navigation";
import { draft, look, outdated, problem, refresh, type View } from "./draft";
import { Files } from "./Files";
import { Findings, TONES } from "./Findings";
import { Grid } from "./Grid";
import { Boards, Sensors, Valves } from "./Hardware";
import { Review } from "./Review";
import { Limits, States } from "./Rules";
import { useIsBehind } from "./typing";
import "./editor.css";

const LOOK_MS = 2000;
const AT_WORK = ".profile-page :is(input:focus, select:focus, .confirm)";

const FORMS = new Map<string, (view: View) => ReactNode>([
  ["Boards", (view) => <Boards view={view} />],
  ["Sensors", (view) => <Sensors view={view} />],
  ["Valves", (view) => <Valves view={view} />],
  ["Limits", (view) => <Limits view={view} />],
  ["States", (view) => <States view={view} />],
  ["Positions", (view) => <Grid view={view} name="positions" />],
  ["Delays", (view) => <Grid view={view} name="delays" />],
  ["Transitions", (view) => <Grid view={view} name="transitions" />],
]);
const TABS = [...FORMS.keys(), "Scripts", "Files", "Review"];

function counted(count: number, what: string): string {
  return `${count} ${what}${count === 1 ? "" : "s"}`;
}

function Summary({ view }: { view: View }) {
  const isBehind = useIsBehind();
  const refusal = useOperatorRefusal();
  const by = view.authors.length ? ` by ${view.authors.join(", ")}` : "";
  return (
    <p className="summary" role="status" aria-label="Draft">
      <span>
        {view.differences.length
          ? `${counted(view.differences.length, "file")} changed${by}, not applied`
          : "No changes"}
      </span>
      {Object.entries(TONES).map(([level, tone]) => {
        const count = view.findings.filter((finding) => finding.level === level).length;
        return (
          count > 0 && (
            <Link key={level} className={tone} href="/profile?tab=Review">
              {counted(count, level)}
            </Link>
          )
        );
      })}
      {view.new_locks.length > 0 && (
        <b className="caution">{counted(view.new_locks.length, "state")} newly locked</b>
      )}
      {isBehind && <span className="dim">Saving</span>}
      {refusal && <span className="dim">Read only: {refusal}</span>}
    </p>
  );
}

function Content({ tab, view, stand }: { tab: string; view: View; stand: Stand }) {
  const form = FORMS.get(tab);
  if (form && view.config) return form(view);
  if (form) return <Findings findings={view.findings} />;
  return tab === "Review" ? (
    <Review view={view} stand={stand} />
  ) : (
    <Files view={view} scripts={tab === "Scripts"} />
  );
}

const Editor = memo(({ stand }: { stand: Stand }) => {
  const view = useStore(draft);
  const trouble = useStore(problem);
  const isOutdated = useStore(outdated);
  const readOnly = useOperatorRefusal() !== null;
  const wanted = useStore(place).searchParams.get("tab");
  const tab = TABS.find((name) => name === wanted) ?? "Boards";
  useEffect(() => {
    let isShown = true;
    const follow = async () => {
      for (await refresh(); isShown; await sleep(LOOK_MS)) {
        await look(() => document.querySelector(AT_WORK) !== null);
      }
    };
    void follow();
    return () => {
      isShown = false;
    };
  }, []);
  return (
    <main className="profile-page">
      <header>
        <nav className="tabs" aria-label="Profile">
          {TABS.map((name) => (
            <Link key={name} href={`/profile?tab=${name}`} aria-current={name === tab ? "page" : undefined}>
              {name}
            </Link>
          ))}
        </nav>
        {view ? <Summary view={view} /> : !trouble && <p className="summary dim">Checking the profile</p>}
      </header>
      <fieldset className="sheet" disabled={readOnly} key={tab}>
        <Guard name="The editor">{view && <Content tab={tab} view={view} stand={stand} />}</Guard>
      </fieldset>
      <footer role="alert">
        {trouble && <p className="danger">{trouble}</p>}
        {isOutdated && (
          <p className="fields caution">
            Someone has changed the draft or the folder.
            <button type="button" onClick={refresh}>
              Show it
            </button>
          </p>
        )}
      </footer>
    </main>
  );
});

/** The forms are not drawn again for every status. */
export function ProfilePage({ stand }: StandProps) {
  return <Editor stand={stand} />;
}
