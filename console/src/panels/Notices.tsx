import type { Schemas } from "../api/types";
import { flashNotice } from "../boards/flash";
import { ANSWER_TONES, answer } from "../live/commands";
import { type Now, now, stand } from "../live/connection";
import { useStore } from "../live/store";
import { formatDuration, NS_PER_MS } from "../model/format";
import { Acknowledge } from "./Alarms";

type Notice = [tone: "danger" | "caution", text: string];

function linkNotice({ link, last, nowMs, closeReason }: Now): string | null {
  const age = last ? ` for ${formatDuration(nowMs - last.time_ns / NS_PER_MS)}` : "";
  if (link === "signed out")
    return "SIGNED OUT: nothing here works, not even Abort. Open the server's new link.";
  if (link === "stalled") return `CORE STOPPED: no status${age}. The stand's state is unknown.`;
  if (link === "lost") return `LINK LOST: no status${age}. Abort will still be tried. ${closeReason}`;
  return link === "connecting" && closeReason ? `NO LINK: ${closeReason}` : null;
}

function noticesOf(picture: Now, canAbort: boolean): Notice[] {
  const { status } = picture;
  const bypassed = status?.redlines.filter(({ bypassed_by }) => bypassed_by).map(({ name }) => name) ?? [];
  const notices: [Notice[0], string | false | 0 | null | undefined][] = [
    ["danger", linkNotice(picture)],
    ["danger", status?.abort_cause && `ABORTED: ${status.abort_cause}`],
    ["danger", !canAbort && "NO ABORT STATE: Abort can move no valve. See the findings."],
    ["danger", status?.link_problem && `NOTHING REACHES THE BOARDS: ${status.link_problem}`],
    ["caution", bypassed.length && `REDLINE BYPASSED: ${bypassed.join("; ")}`],
    ["caution", status?.debug && "DEBUG: the transition table is off"],
    ["caution", flashNotice(status?.flash)],
    ["caution", status?.stopping && "THE SERVER IS STOPPING"],
  ];
  return notices.flatMap(([tone, text]): Notice[] => (text ? [[tone, text]] : []));
}

/** The oldest is named, since the first of several is most often their cause. */
function Unacknowledged({ alarms }: { alarms: Schemas["Alarm"][] }) {
  const [oldest] = alarms.toSorted((a, b) => a.raised_ns - b.raised_ns);
  if (!oldest) return null;
  return (
    <p className="filled danger">
      {alarms.length > 1 ? `${alarms.length} ALARMS, first` : "ALARM"}:{" "}
      {oldest.key === "abort" && oldest.active ? "the stand has aborted" : oldest.text}
      <Acknowledge alarm={oldest} label="Acknowledge this alarm" />
    </p>
  );
}

/** What every operator must know, on every page. */
export function Notices() {
  const picture = useStore(now);
  return (
    <div className="notices" role="alert" aria-label="Notices">
      {noticesOf(picture, useStore(stand)?.can_abort ?? true).map(([tone, text]) => (
        <b key={text} className={`filled ${tone}`}>
          {text}
        </b>
      ))}
      <Unacknowledged alarms={picture.status?.alarms.filter(({ acknowledged }) => !acknowledged) ?? []} />
    </div>
  );
}

export function LastAnswer() {
  const last = useStore(answer);
  const tone = last?.outcome === "done" && last.reason ? "caution" : ANSWER_TONES[last?.outcome ?? "done"];
  return (
    <output className={`answer ${tone}`} aria-label="Last command">
      {last && `${last.what}: ${last.outcome.toUpperCase()}${last.reason && `, ${last.reason}`}`}
    </output>
  );
}
