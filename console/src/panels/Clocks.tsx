import { useState } from "react";
import type { Stand, Status } from "../api/types";
import { command } from "../live/commands";
import { now, stand } from "../live/connection";
import { useStore } from "../live/store";
import { formatCountdown, nextTimeOfDay } from "../model/countdown";
import { NS_PER_MS, timeOfDay } from "../model/format";
import { useOperatorRefusal } from "../people/rights";
import { CommandButton } from "../ui/CommandButton";

const MINUTE_NS = 60_000 * NS_PER_MS;

export function countdownOf(status: Status | null): string | null {
  const zeroNs = status?.crew.countdown_ns;
  return status && zeroNs != null ? formatCountdown(zeroNs / NS_PER_MS, status.time_ns / NS_PER_MS) : null;
}

function Settings({ stand, status }: { stand: Stand; status: Status }) {
  const [time, setTime] = useState("");
  const refusal = useOperatorRefusal();
  const nowNs = status.time_ns;
  const setting = (what: string, zeroNs: () => number | null, lacking: string | null = null) => (
    <CommandButton
      what={what}
      refusal={refusal ?? lacking}
      act={() => command("Countdown", "/api/countdown", { zero_ns: zeroNs() })}
    />
  );
  const chosenNs = () =>
    (nextTimeOfDay(time, nowNs / NS_PER_MS + stand.utc_offset_ms) - stand.utc_offset_ms) * NS_PER_MS;
  return (
    <>
      <div className="row">
        {setting("Set 10:00", () => nowNs + 10 * MINUTE_NS)}
        {setting("Add 30 min", () => Math.max(nowNs, status.crew.countdown_ns ?? 0) + 30 * MINUTE_NS)}
        {setting("Clear", () => null)}
      </div>
      <div className="row">
        <input
          type="time"
          step={1}
          aria-label="Time of T-0"
          value={time}
          onChange={(e) => setTime(e.target.value)}
        />
        {setting("Zero at this time", chosenNs, time ? null : "give the whole time of day")}
      </div>
      {refusal && <p className="caution">Not yours to set: {refusal}.</p>}
    </>
  );
}

/** The server's time of day, and the shared countdown. */
export function Clocks() {
  const { status, last, nowMs } = useStore(now);
  const described = useStore(stand);
  if (!described || !last) return null;
  const count = countdownOf(status);
  return (
    <div className="clocks">
      <time>{timeOfDay(nowMs * NS_PER_MS, described)}</time>
      <button type="button" className={count ? "" : "dim"} aria-label="Countdown" popoverTarget="countdown">
        {count ?? (status ? "T− not set" : "T− unknown")}
      </button>
      <fieldset id="countdown" popover="auto" aria-label="Set the countdown">
        <p className="dim">Every console shows it. It starts nothing.</p>
        {status ? <Settings stand={described} status={status} /> : <p className="caution">No live link</p>}
      </fieldset>
    </div>
  );
}
