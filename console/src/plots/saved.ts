import { useCallback, useEffect, useState } from "react";
import { get } from "../api/http";
import type { Schemas } from "../api/types";

const PAUSE_MS = 3000;

/** The server's saved views, and a way to read them at once. They stay while the link is lost. */
export function useSavedViews(): [Schemas["SavedViews"] | null, () => Promise<void>] {
  const [saved, setSaved] = useState<Schemas["SavedViews"] | null>(null);
  const read = useCallback(() => get("/api/views").then(setSaved, () => {}), []);
  useEffect(() => {
    let wanted = true;
    const poll = async () => {
      if (!wanted) return;
      await read();
      setTimeout(poll, PAUSE_MS);
    };
    void poll();
    return () => {
      wanted = false;
    };
  }, [read]);
  return [saved, read];
}
