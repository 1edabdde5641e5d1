import type { Stand, Status } from "../api/types";
import { command } from "../live/commands";
import { since } from "../model/format";
import type { StandProps } from "../panels/props";
import { useControlRefusal, useOperatorRefusal } from "../people/rights";
import { CommandButton } from "../ui/CommandButton";
import { NoLiveData, Panel } from "../ui/Panel";
import { useApproach } from "./approach";

export function Pad({ status }: { status: Status | null }) {
  const { words, tone, reason } = useApproach();
  const by = status?.crew.pad_locked_by;
  return (
    <Panel title="Pad">
      <p>
        <b className={`tag ${tone}`}>{words}</b>
      </p>
      <p>{reason[0]?.toUpperCase() + reason.slice(1)}.</p>
      {status && (
        <p className={by ? "caution" : "dim"}>
          {by
            ? `${by} marked the pad as occupied, which locks out the states that people must not stand beside.`
            : "Before anyone walks out, press “Pad is clear” above to mark it as occupied."}
        </p>
      )}
    </Panel>
  );
}

function pollSummary(stand: Stand, status: Status) {
  const ballots = Object.values(status.crew.poll);
  const go = ballots.filter((ballot) => ballot?.go).length;
  const needed = stand.poll_required_for.join(", ");
  const use = needed ? `${needed} needs a GO from each.` : "No state waits for this poll.";
  if (ballots.some((ballot) => ballot && !ballot.go)) return { words: "No-go", tone: "filled danger", use };
  return go === ballots.length
    ? { words: "All go", tone: "filled", use }
    : { words: `${go} of ${ballots.length} go`, tone: "", use };
}

function Stations({ stand, status }: { stand: Stand; status: Status }) {
  const refusal = useOperatorRefusal();
  const { words, tone, use } = pollSummary(stand, status);
  return (
    <>
      <p>
        <b className={`tag ${tone}`}>{words}</b>
        <span className="dim">{use}</span>
      </p>
      <ul className="list">
        {Object.entries(status.crew.poll).map(([station, ballot]) => (
          <li key={station} className="station">
            <span>
              <b>{station}</b>
              <span className={ballot?.go === false ? "danger" : "dim"}>
                {ballot
                  ? `${ballot.go ? "GO" : "NO-GO"} by ${ballot.by}, ${since(ballot.time_ns, status)} ago`
                  : "no answer"}
              </span>
            </span>
            {[true, false].map((go) => (
              <CommandButton
                key={`${go}`}
                what={`${station}: ${go ? "GO" : "NO-GO"}`}
                aria-label={`${station}: ${go ? "GO" : "NO-GO"}`}
                aria-pressed={ballot?.go === go}
                className={ballot?.go === go ? `filled ${go ? "" : "danger"}` : ""}
                refusal={refusal}
                act={(what) => command(what, "/api/poll/vote", { station, go })}
              >
                {go ? "Go" : "No-go"}
              </CommandButton>
            ))}
          </li>
        ))}
      </ul>
    </>
  );
}

export function Poll({ stand, status }: StandProps) {
  const refusal = useControlRefusal();
  const hasStations = status && Object.keys(status.crew.poll).length > 0;
  const again = hasStations && (
    <CommandButton what="New poll" refusal={refusal} act={(what) => command(what, "/api/poll/new", {})} />
  );
  return (
    <Panel title="Poll" tools={again}>
      {!status && <NoLiveData />}
      {status && !hasStations && <p className="empty dim">The profile has no [poll] stations.</p>}
      {hasStations && <Stations stand={stand} status={status} />}
    </Panel>
  );
}
