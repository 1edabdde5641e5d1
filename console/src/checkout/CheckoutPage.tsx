import type { ComponentType } from "react";
import { usePolled } from "../live/polling";
import { useStore } from "../live/store";
import type { StandProps } from "../panels/props";
import { Guard } from "../ui/Guard";
import { go, place } from "../ui/navigation";
import { NoLiveData, Panel } from "../ui/Panel";
import { Checklists } from "./Checklists";
import { Pad, Poll } from "./Crew";
import { DryRun, Flow, Leak } from "./Orders";
import type { TabProps } from "./props";
import { KeptResults } from "./Result";
import { Sheet } from "./Sheet";
import { Stays, Trends } from "./Trends";
import "./checkout.css";

const TABS: [string, ComponentType<TabProps>][] = [
  ["Sheet", Sheet],
  ["Checklists", Checklists],
  ["Dry run", DryRun],
  ["Leak", Leak],
  ["Trends", Trends],
  ["Flow", Flow],
  ["Results", ({ stand, checkout }) => <KeptResults stand={stand} results={checkout.results} />],
];
// In place of an answer, so that one lost poll does not empty a form.
const UNANSWERED = {
  trends: [],
  stays: [],
  moved_ns: null,
  results: [],
  work: null,
  problem: "No live data",
};

export function CheckoutPage({ stand, status }: StandProps) {
  const checkout = usePolled("/api/checkout") ?? UNANSWERED;
  const wanted = useStore(place).searchParams.get("tab");
  const [chosen, Content] = TABS.find(([name]) => name === wanted) ?? ["Sheet", Sheet];
  return (
    <main className="checkout-page">
      <section className="panel checks" aria-label="Checks">
        <header>
          <div role="tablist">
            {TABS.map(([tab]) => (
              <button
                key={tab}
                type="button"
                role="tab"
                aria-selected={tab === chosen}
                onClick={() => go(`?${new URLSearchParams({ tab })}`, "replaceState")}
              >
                {tab}
              </button>
            ))}
          </div>
          <a className="to-poll" href="#poll">
            Pad and poll, below
          </a>
        </header>
        <div className="body" role="tabpanel" aria-label={chosen} key={chosen}>
          {checkout.problem && <p className="caution">{checkout.problem}</p>}
          <Guard name={chosen}>
            <Content stand={stand} status={status} checkout={checkout} />
          </Guard>
        </div>
      </section>
      <div className="beside" id="poll">
        <Guard name="The pad">
          <Pad status={status} />
        </Guard>
        <Guard name="The poll">
          <Poll stand={stand} status={status} />
        </Guard>
        <Guard name="The times">
          <Panel title="Times">
            {status ? <Stays status={status} stays={checkout.stays} /> : <NoLiveData />}
          </Panel>
        </Guard>
      </div>
    </main>
  );
}
