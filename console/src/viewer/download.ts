import { useState } from "react";
import { problemOf } from "./requests";

export function save(href: string, download = ""): void {
  Object.assign(document.createElement("a"), { href, download }).click();
}

/** Starts an export if the server has room for one. Gives why the last one was not started. */
export function useExport(): [(url: string) => Promise<void>, string | null] {
  const [problem, setProblem] = useState<string | null>(null);
  const download = async (url: string) => {
    const room = await fetch("/api/exports").catch(() => null);
    setProblem(
      room?.ok ? null : `Not exported: ${room ? await problemOf(room) : "the server does not answer"}`,
    );
    if (room?.ok) save(url);
  };
  return [download, problem];
}
