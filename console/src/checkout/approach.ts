import type { Schemas } from "../api/types";
import { now } from "../live/connection";
import { usePolled } from "../live/polling";
import { useStore } from "../live/store";
import { NS_PER_MS } from "../model/format";

const GOOD_FOR_MS = 2000;

const LOOKS: Record<Schemas["Approach"]["verdict"], { words: string; tone: string }> = {
  safe: { words: "Safe to approach", tone: "filled" },
  unsafe: { words: "Do not approach", tone: "danger" },
  waiting: { words: "Approach: wait", tone: "caution" },
  unknown: { words: "Approach unknown", tone: "caution" },
};

/** An answer that has grown old counts as none. */
export function useApproach() {
  const polled = usePolled("/api/checkout/approach");
  const { status, nowMs } = useStore(now);
  if (status && polled && nowMs - polled.time_ns / NS_PER_MS < GOOD_FOR_MS) {
    if (polled.verdict === "safe" && polled.time_ns < status.entered_ns) {
      return { ...LOOKS.waiting, reason: "the state has just changed" };
    }
    return { ...LOOKS[polled.verdict], reason: polled.reason };
  }
  return { ...LOOKS.unknown, reason: "there is no live answer from the stand" };
}
