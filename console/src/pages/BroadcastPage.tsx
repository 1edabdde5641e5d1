import { useStore } from "../live/store";
import { readingOf } from "../model/bars";
import { since } from "../model/format";
import { countdownOf } from "../panels/Clocks";
import type { StandProps } from "../panels/props";
import { Readout } from "../panels/Readout";
import { Guard } from "../ui/Guard";
import { go, place } from "../ui/navigation";

const USUAL_COUNT = 4;

function Choices({ stand, shown }: Pick<StandProps, "stand"> & { shown: string[] }) {
  // An empty `show` keeps a choice of no readings apart from no choice.
  const address = (names: string[]) =>
    `/broadcast?${new URLSearchParams((names.length ? names : [""]).map((name) => ["show", name]))}`;
  const toggle = (name: string) =>
    go(
      address(shown.includes(name) ? shown.filter((each) => each !== name) : [...shown, name]),
      "replaceState",
    );
  return (
    <fieldset aria-label="Readings to show">
      <p>
        <a href={`${address(shown)}&overlay`} target="_blank" rel="noopener">
          Open the overlay alone
        </a>{" "}
        <span className="dim">for broadcast software. It has no Abort and no sound.</span>
      </p>
      {stand.channels.map(({ name }) => (
        <label key={name}>
          <input type="checkbox" checked={shown.includes(name)} onChange={() => toggle(name)} /> {name}
        </label>
      ))}
    </fieldset>
  );
}

/** The address holds the choice of readings, so that broadcast software can keep it. */
export function BroadcastPage({ stand, status }: StandProps) {
  const query = useStore(place).searchParams;
  const pressures = stand.channels.filter(({ unit }) => unit === "psi").map(({ name }) => name);
  const usual = stand.bars.length ? stand.bars.flatMap(({ sensors }) => sensors) : pressures;
  const shown = [
    ...new Set(query.has("show") ? query.getAll("show").filter(Boolean) : usual.slice(0, USUAL_COUNT)),
  ];
  return (
    <main className="broadcast">
      <header>
        <b className={status ? "label" : "label caution"}>{status?.state ?? "No live data"}</b>
        <b role="timer">
          {status?.timer?.kind === "burn" ? since(status.entered_ns, status) : countdownOf(status)}
        </b>
        {stand.simulated && <span className="tag filled caution">Simulated</span>}
      </header>
      <ul>
        {shown.map((name) => {
          const channel = stand.channels.find((each) => each.name === name);
          return (
            <li key={name} aria-label={name}>
              <p>
                <span className="label">{name}</span> <span className="dim">{channel?.unit}</span>
              </p>
              <Guard name={name}>
                <Readout reading={readingOf(status, name)} unit={channel?.unit ?? ""} />
              </Guard>
            </li>
          );
        })}
      </ul>
      {!query.has("overlay") && <Choices stand={stand} shown={shown} />}
    </main>
  );
}
