import { useState } from "react";
import type { Simulator as SimulatorState, Stand } from "../api/types";
import { Guard } from "../ui/Guard";
import { Events } from "./Events";
import { Findings } from "./Findings";
import { Note } from "./Note";
import { Server } from "./Server";
import { Simulator } from "./Simulator";

export function Details({ stand, simulator }: { stand: Stand; simulator: SimulatorState | null }) {
  const [chosen, setChosen] = useState("Events");
  const tabs = [
    { name: "Events", count: 0, content: <Events stand={stand} /> },
    { name: "Findings", count: stand.findings.length, content: <Findings stand={stand} /> },
    { name: "Server", count: 0, content: <Server stand={stand} /> },
  ];
  if (stand.simulated) {
    tabs.push({
      name: "Simulator",
      count: simulator?.active.length ?? 0,
      content: <Simulator simulator={simulator} />,
    });
  }
  return (
    <section className="panel details" aria-label="Details">
      <header>
        <div role="tablist">
          {tabs.map(({ name, count }) => (
            <button
              key={name}
              type="button"
              role="tab"
              aria-selected={name === chosen}
              onClick={() => setChosen(name)}
            >
              {name}
              {count > 0 && <span className="caution"> {count}</span>}
            </button>
          ))}
        </div>
        <Note />
      </header>
      <div className="body" role="tabpanel" aria-label={chosen} key={chosen}>
        <Guard name={chosen}>{tabs.find(({ name }) => name === chosen)?.content}</Guard>
      </div>
    </section>
  );
}
