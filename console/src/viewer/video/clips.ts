/** A clip's address, and what there is to say of it. */

import type { Clip } from "../types";
import { SEAM_S } from "./tracks";

const H264: Codec = ["H.264", "avc1.42E01E"];
const H265: Codec = ["H.265", "hvc1.1.6.L93.B0"];
type Codec = [name: string, commonest: string];
const CODECS = new Map<string, Codec>([
  ["avc1", H264],
  ["avc3", H264],
  ["hvc1", H265],
  ["hev1", H265],
  ["av01", ["AV1", "av01.0.04M.08"]],
  ["vp09", ["VP9", "vp09.00.10.08"]],
  ["mp4v", ["Motion JPEG or MPEG-4", "mp4v.20.8"]],
]);

export function codecOf({ codec }: Clip): { name: string; type: string } {
  const [name, commonest] = CODECS.get(codec) ?? [codec, codec];
  return { name, type: `video/mp4; codecs="${commonest}"` };
}

export function clipUrl({ recording, stream }: Clip, rest = ".mp4"): string {
  return `/api/video/${recording}/${encodeURIComponent(stream)}${rest}`;
}

function clockText({ clock_offset_ms: offset, clock_uncertainty_ms: doubt }: Clip): string {
  if (!offset) return "No clock offset was applied.";
  const amount = `${(Math.abs(offset) / 1000).toFixed(3)} s${doubt === null ? "" : ` (± ${doubt} ms)`}`;
  return `Corrected for the recorder's clock, which was ${amount} ${offset > 0 ? "ahead" : "behind"}.`;
}

/** How it was placed in time. */
export function correctionsOf(clip: Clip): string {
  const { recording, stream, approximate, foreign, pieces } = clip;
  const origin = foreign
    ? "\nA real camera filmed this. It only shares its time with this simulated run."
    : "";
  const file = `${recording}/${stream}.mp4${origin}`;
  if (approximate)
    return `${file}\nApproximate, by 1 or 2 s: placed by its folder's name, as ${approximate}.`;
  const gaps = pieces.slice(1).map(({ start_s }, i) => start_s - (pieces[i]?.end_s ?? 0));
  const outages = gaps.filter((gap) => gap >= SEAM_S);
  const lostS = outages.reduce((sum, gap) => sum + gap, 0).toFixed(1);
  const count = outages.length > 1 ? `${outages.length} outages, in all` : "an outage of";
  return [
    file,
    `Placed by its timing file. ${clockText(clip)}`,
    outages.length > 0 && `Allows for ${count} ${lostS} s.`,
    gaps.length > outages.length && "Corrected for the drift of the camera's clock.",
  ]
    .filter(Boolean)
    .join("\n");
}
