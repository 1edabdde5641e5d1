import { useEffect, useState } from "react";
import { get } from "../api/http";
import type { Gets } from "../api/types";

const PAUSE_MS = 500;

/** A route's latest answer, or null while it gives none. */
export function usePolled<P extends keyof Gets>(path: P, enabled = true): Gets[P] | null {
  const [last, setLast] = useState<{ path: P; value: Gets[P] | null } | null>(null);
  useEffect(() => {
    let wanted = enabled;
    const poll = async () => {
      if (!wanted) return;
      const value = await get(path).catch(() => null);
      if (wanted) setLast({ path, value });
      setTimeout(poll, PAUSE_MS);
    };
    void poll();
    return () => {
      wanted = false;
    };
  }, [path, enabled]);
  return last?.path === path ? last.value : null;
}
