import type { Status } from "../api/types";
import { command } from "../live/commands";
import { now, stand } from "../live/connection";
import { useStore } from "../live/store";
import { formatDuration, NS_PER_MS, since } from "../model/format";
import type { Link } from "../model/link";
import { useControlRefusal, useOperatorRefusal } from "../people/rights";
import { CommandButton } from "../ui/CommandButton";

const TIMER_NAMES = { plain: "Hold", burn: "Burn", flow: "Flow", script: "Script" };
const LINK_NAMES: Record<Link, string> = {
  connecting: "Connecting",
  live: "Link live",
  lost: "Link lost",
  stalled: "Core stopped",
  "signed out": "Signed out",
};

export function Name() {
  const described = useStore(stand);
  return (
    <div className="name">
      <h1>hotfire</h1>
      <p className="dim" title={described?.digest}>
        {described && `${described.name} ${described.digest.slice(0, 7)}`}
      </p>
    </div>
  );
}

export function CurrentState() {
  const { status, last } = useStore(now);
  const state = useStore(stand)?.states.find(({ name }) => name === status?.state);
  const tone = !status ? "caution" : state?.is_abort || state?.hold?.kind === "burn" ? "danger" : "";
  return (
    <div className="current">
      <output className={tone} aria-label="State">
        {status?.state ?? "Unknown"}
      </output>
      <p className="dim">
        {status ? `for ${since(status.entered_ns, status)}` : last && `was ${last.state}`}
      </p>
    </div>
  );
}

function Progress({ status, timer }: { status: Status; timer: NonNullable<Status["timer"]> }) {
  const refusal = useControlRefusal();
  const left = formatDuration((timer.ends_ns - status.time_ns) / NS_PER_MS);
  return (
    <>
      <label>
        <b className="label">{TIMER_NAMES[timer.kind]}</b>{" "}
        {timer.kind === "script"
          ? `line ${timer.line}, times out in ${left}, to ${timer.then}`
          : `${left} left, then ${timer.then}`}
        <progress max={timer.ends_ns - status.entered_ns} value={status.time_ns - status.entered_ns} />
      </label>
      {timer.extendable && (
        <CommandButton what="Extend" refusal={refusal} act={(what) => command(what, "/api/extend", {})} />
      )}
    </>
  );
}

export function Timer() {
  const { status } = useStore(now);
  return <div className="timer">{status?.timer && <Progress status={status} timer={status.timer} />}</div>;
}

/** The button is never disabled: what this page knows of its rights may be old, so the server decides. */
export function CannotAbort() {
  return useOperatorRefusal() && <small id="no-abort">a viewer cannot</small>;
}

export function Marks() {
  const { link, thinned } = useStore(now);
  const tone = link === "live" ? "" : link === "connecting" ? "caution" : "filled danger";
  return (
    <div className="marks">
      {useStore(stand)?.simulated && <b className="tag filled caution">Simulated</b>}
      <output className={`tag ${link === "live" && thinned ? "caution" : tone}`} aria-label="Link">
        {link === "live" && thinned ? "Link thinned" : LINK_NAMES[link]}
      </output>
    </div>
  );
}
