import { useState } from "react";
import type { Gets } from "../api/types";
import { usePolled } from "./polling";

/** A route's answer that holds for the whole run. It is asked for until it comes. */
export function useOnce<P extends keyof Gets>(path: P, enabled = true): Gets[P] | null {
  const [kept, keep] = useState<Gets[P] | null>(null);
  const answer = usePolled(path, enabled && !kept);
  if (answer && !kept) keep(answer);
  return kept;
}
