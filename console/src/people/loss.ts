import { useEffect, useRef, useState } from "react";
import { command } from "../live/commands";
import type { Me } from "./session";

const ANSWER_MS = 4000;

let releasedAtMs = -ANSWER_MS;

/** Gives control up, or to another. That is no loss. */
export function release(what: string, to?: string): void {
  releasedAtMs = performance.now();
  command(what, "/api/control/release", { to });
}

/** Whether control has gone from this operator unasked, and a way to say that this has been seen. */
export function useLoss(holder: string | null | undefined, name: Me["name"]): [boolean, () => void] {
  const [lost, setLost] = useState(false);
  const held = useRef(false);
  useEffect(() => {
    if (holder === undefined) return; // the link is down; what happened meanwhile shows once it is back
    if (holder === name) setLost(false);
    else if (held.current && performance.now() > releasedAtMs + ANSWER_MS) setLost(true);
    if (holder !== name) releasedAtMs = -ANSWER_MS;
    held.current = holder === name;
  }, [holder, name]);
  return [lost, () => setLost(false)];
}
