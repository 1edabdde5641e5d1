import type { BoardStatus, Status } from "../api/types";
import { formatDuration } from "../model/format";
import { NoLiveData, Panel } from "../ui/Panel";
import type { StandProps } from "./props";

export function linkOf({ link, state, age_ms }: BoardStatus): [tone: string, text: string] {
  switch (link) {
    case "active":
      return ["", "ACTIVE"];
    case "setup":
      return ["caution", "SET-UP"];
    case "no heartbeat":
      return ["caution", "DATA, NO HEARTBEAT"];
    case "missing":
      return ["danger", "MISSING"];
    case "fault":
      return ["danger", `FAULT: ${state}`];
    case "lost":
      return ["danger", `LOST ${formatDuration(age_ms ?? 0)}`];
  }
}

export function ActiveCount({ status: { boards } }: { status: Status }) {
  const active = boards.filter(({ link }) => link === "active").length;
  return (
    <span className={active < boards.length ? "caution" : "dim"}>
      {active} of {boards.length} active
    </span>
  );
}

export function Rejected({ status }: { status: Status }) {
  const causes = Object.entries(status.rejects.by_cause).map(([cause, n]) => `${cause} ${n}`);
  return causes.length > 0 && <li className="caution">Rejected packets: {causes.join(", ")}</li>;
}

export function Boards({ stand, status }: StandProps) {
  const boardOf = new Map(stand.channels.map(({ name, board }) => [name, board]));
  const silentOn = (id: number) =>
    status?.readings.filter((r) => r.value === null && boardOf.get(r.name) === id) ?? [];
  const isSound = (board: BoardStatus) =>
    board.link === "active" && !silentOn(board.id).length && !board.self_test_failures?.length;
  // Trouble comes first, so that it is never below the fold.
  const boards = status?.boards.toSorted((a, b) => Number(isSound(a)) - Number(isSound(b))) ?? [];

  return (
    <Panel title="Boards" tools={status && <ActiveCount status={status} />}>
      {!status && <NoLiveData />}
      <ul>
        {status && <Rejected status={status} />}
        {boards.map((board) => {
          const key = stand.boards.find(({ id }) => id === board.id)?.key;
          const [tone, text] = linkOf(board);
          return (
            <li key={board.id} aria-label={`Board ${board.id}`}>
              <p className="row">
                <span>
                  <span className="dim">{board.id}</span> {key}
                </span>
                <span className={tone}>{text}</span>
              </p>
              {!!board.self_test_failures?.length && (
                <p className="caution silent">Self-test failed: {board.self_test_failures.join(", ")}</p>
              )}
              {board.link !== "missing" &&
                board.link !== "setup" &&
                silentOn(board.id).map(({ name, problem }) => (
                  <p key={name} className="caution silent">
                    {name}: {problem}
                  </p>
                ))}
            </li>
          );
        })}
      </ul>
    </Panel>
  );
}
