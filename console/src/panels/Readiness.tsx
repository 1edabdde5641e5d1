import type { Stand, Status } from "../api/types";
import { usePolled } from "../live/polling";
import { Fact } from "../ui/Fact";

function Poll({ poll }: { poll: Status["crew"]["poll"] }) {
  return (
    <ul className="ballots">
      {Object.entries(poll).map(([station, ballot]) => (
        <li key={station} className={ballot ? (ballot.go ? "" : "danger") : "caution"}>
          {station} <b>{ballot ? (ballot.go ? "GO" : "NO-GO") : "no answer"}</b>
        </li>
      ))}
    </ul>
  );
}

function Recorder({ status }: { status: Status }) {
  const host = usePolled("/api/debug")?.host;
  const alarm = status.alarms.find(({ key }) => key.startsWith("recorder"));
  if (alarm) return <b className="danger">{alarm.text}</b>;
  if (!host) return <span className="caution">unknown</span>;
  const isUp = host.processes.some(({ name, pid }) => name === "recorder" && pid);
  return isUp ? "recording" : <b className="danger">NOT RUNNING</b>;
}

function Video() {
  const video = usePolled("/api/cameras");
  return <span className={video?.well ? "" : "caution"}>{video?.summary ?? "unknown"}</span>;
}

/** What to be sure of before a burn. It informs; only the core refuses. */
export function Readiness({ stand, status }: { stand: Stand; status: Status }) {
  const facts = {
    Poll: Object.keys(status.crew.poll).length > 0 && <Poll poll={status.crew.poll} />,
    Recorder: <Recorder status={status} />,
    Video: stand.has_cameras && <Video />,
  };
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([name, fact]) =>
          fact && (
            <Fact key={name} name={name}>
              {fact}
            </Fact>
          ),
      )}
    </dl>
  );
}
