import type { Schemas } from "../api/types";
import { formatDuration } from "../model/format";

export type CameraStatus = Schemas["CameraStatus"];

const LATE_MS = 2000;

export interface Verdict {
  signal: CameraStatus["signal"];
  cause: string | null;
}

/** Live takes both the server's word and a young picture on this screen. */
export function judge(camera: CameraStatus | undefined, ageMs: number | null, closeReason: string): Verdict {
  if (!camera) return { signal: "no signal", cause: "the server is not answering" };
  if (camera.signal === "no signal") return camera;
  if (ageMs === null) return { signal: "no signal", cause: closeReason || "waiting for a picture" };
  if (camera.signal === "stale") return camera;
  return ageMs > LATE_MS
    ? { signal: "stale", cause: "pictures are not reaching this screen in time" }
    : camera;
}

export function describeAge(ageMs: number): string {
  return `last picture ${formatDuration(ageMs)} ago`;
}
