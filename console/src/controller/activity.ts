/** What the thrust controller is doing, in a word. */

import type { Stand, Status } from "../api/types";
import { serverNowMs, traces } from "../live/connection";
import { emptyTrace, valueAt } from "../model/trace";

const FRESH_MS = 500;

export interface Activity {
  tone: "" | "dim" | "caution" | "danger";
  word: string;
  why: string;
}

export const row = (field: string) => `CONTROLLER.${field}`;
const latest = (field: string) => valueAt(traces.get(row(field)) ?? emptyTrace(), serverNowMs(), FRESH_MS);

export function activityOf(stand: Stand, status: Status | null): Activity {
  if (!status) return { tone: "caution", word: "Unknown", why: "There is no live link to the stand." };
  const { controller } = status;
  const burn = stand.states.find(({ hold }) => hold?.kind === "burn")?.name;
  if (status.state !== burn) {
    return controller?.problem
      ? { tone: "caution", word: "Unfit", why: `${burn} is refused: ${controller.problem}.` }
      : {
          tone: "",
          word: "Waiting",
          why: `It has all its inputs. It pulses, and its charts fill, only in ${burn}.`,
        };
  }
  if (!controller?.pulsing) {
    return {
      tone: "danger",
      word: "Blowdown",
      why: "It has failed, and both valves are shut. See the alarm.",
    };
  }
  if (latest("diagnostics.cutoff_active")) {
    return { tone: "caution", word: "Cut off", why: "The apogee is in reach, and both valves are shut." };
  }
  return latest("diagnostics.safety_filtered")
    ? {
        tone: "caution",
        word: "Filtered",
        why: "The safety filter is cutting a duty, to keep a tank under MEOP.",
      }
    : { tone: "", word: "In control", why: "The safety filter is cutting nothing." };
}
