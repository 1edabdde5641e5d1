import type { Schemas } from "../api/types";

export type Job = Schemas["FlashStatus"];
export type Image = Schemas["ImageInfo"];

const MAX_IMAGE_BYTES = 2 * 1024 * 1024;
const UPLOAD_MS = 60_000;
const OVER = ["done", "unchanged", "failed", "not tried"];

/** The board whose turn it is, while an update is under way. */
export const turnOf = (job?: Job | null) => job?.boards.find(({ step }) => !OVER.includes(step));

export function withholdsConfig(job: Job | null, board: number): boolean {
  const turn = turnOf(job);
  return Boolean(job?.power_cycle) && turn?.id === board && turn.step !== "restarting";
}

export function flashNotice(job?: Job | null): string | null {
  const turn = turnOf(job);
  if (!job || !turn) return null;
  const progress = turn.step === "sending" ? `, ${turn.percent} %` : "";
  return `FLASHING board ${turn.id}, by ${job.by}: ${turn.text}${progress}`;
}

/** Has the server check an image and keep it. A string is the reason why it has not. */
export async function handIn(file: File, signal: AbortSignal): Promise<Image | string> {
  if (file.size > MAX_IMAGE_BYTES) return "it is larger than the 2 MiB that a board takes";
  try {
    const response = await fetch("/api/firmware/image", {
      method: "POST",
      body: file,
      priority: "low",
      signal: AbortSignal.any([signal, AbortSignal.timeout(UPLOAD_MS)]),
    });
    const body = await response.json();
    return response.ok ? body : body.detail;
  } catch {
    return "it did not reach the server";
  }
}
