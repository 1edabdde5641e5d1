import type { MouseEvent } from "react";

/** Ignores the second half of a double click, which may land on whatever the first half uncovered. */
export function once(act: (event: MouseEvent) => void): (event: MouseEvent) => void {
  return (event) => {
    if (event.detail <= 1) act(event);
  };
}
