import { useEffect, useState } from "react";
import { get } from "../api/http";
import type { Gets } from "../api/types";

const PAUSE_MS = 500;

/** A route's latest answer, or null while it gives none. */
export function usePolled<P extends keyof Gets>(path: P, enabled = true): Gets[P] | null {
  const [value, setValue] = useState<Gets[P] | null>(null);
  useEffect(() => {
    let wanted = enabled;
    const poll = async () => {
      if (!wanted) return;
      setValue(await get(path).catch(() => null));
      setTimeout(poll, PAUSE_MS);
    };
    void poll();
    return () => {
      wanted = false;
    };
  }, [path, enabled]);
  return value;
}
