import type { Schemas, Stand, Status } from "../api/types";
import { useOnce } from "../live/once";
import { ActiveCount, Rejected } from "../panels/Boards";
import type { StandProps } from "../panels/props";
import { Guard } from "../ui/Guard";
import { NoLiveData, Panel } from "../ui/Panel";
import { Card } from "./Card";
import { Firmware } from "./Firmware";
import "./boards.css";

type Setups = Schemas["BoardSetup"][];

function RollCall({ setups, stand, status }: { setups: Setups; stand: Stand; status: Status }) {
  const named = (id: number) =>
    `${id} ${stand.boards.find((each) => each.id === id)?.key} (${setups.find((each) => each.id === id)?.ip})`;
  const absent = (link: string) =>
    status.boards.filter((board) => board.link === link).map(({ id }) => named(id));
  const [missing, lost] = [absent("missing"), absent("lost")];
  const strangers = Object.entries(status.rejects.unknown_senders);
  return (
    <ul>
      {missing.length > 0 && <li className="danger">Missing, never heard: {missing.join(", ")}</li>}
      {lost.length > 0 && <li className="danger">Lost: {lost.join(", ")}</li>}
      {strangers.length > 0 && (
        <li className="caution">
          Unexpected, and ignored: {strangers.map(([address, n]) => `${address} (packets: ${n})`).join(", ")}.
          If one is yours, check its board's ip and enabled in config.toml.
        </li>
      )}
      {missing.length + lost.length + strangers.length === 0 && (
        <li className="dim">No board is missing, and none is unexpected.</li>
      )}
      <Rejected status={status} />
    </ul>
  );
}

export function BoardsPage({ stand, status }: StandProps) {
  const setups = useOnce("/api/boards");
  if (!setups) return <p className="loading dim">Loading</p>;
  return (
    <main className="board-cards">
      <Panel title="Roll call" tools={status && <ActiveCount status={status} />}>
        {status ? <RollCall setups={setups} stand={stand} status={status} /> : <NoLiveData />}
      </Panel>
      <Guard name="Firmware">
        <Firmware setups={setups} stand={stand} status={status} />
      </Guard>
      <div className="cards">
        {status?.boards.map((board) => {
          const setup = setups.find(({ id }) => id === board.id);
          return (
            <Guard key={board.id} name={`Board ${board.id}`}>
              {setup && <Card setup={setup} board={board} stand={stand} status={status} />}
            </Guard>
          );
        })}
      </div>
    </main>
  );
}
