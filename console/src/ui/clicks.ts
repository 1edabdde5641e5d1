import type { MouseEvent } from "react";

/** Ignores the second half of a double click, which may land on whatever the first half uncovered. */
export function once(act: () => void): (event: MouseEvent) => void {
  return ({ detail }) => {
    if (detail <= 1) act();
  };
}
