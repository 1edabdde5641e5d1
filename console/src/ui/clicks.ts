/** Tells what an operator meant from what a hand did. */

import type { MouseEvent } from "react";

const FINGER_PX = 24;
const SAME_GESTURE_MS = 1500;

let previous: PointerEvent | null = null;

export function watchGestures(): void {
  addEventListener("click", (event) => {
    previous = event;
  });
  // A held Enter clicks again and again, and so would acknowledge alarms that nobody has read.
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  });
}

/** Ignores the second half of a double click, which may land on whatever the first half uncovered. */
export function once(act: (event: MouseEvent) => void): (event: MouseEvent) => void {
  return (event) => {
    if (event.detail <= 1) act(event);
  };
}

/** Whether a pointer has just clicked this very spot, before the page scrolled something else under it. */
export function isRepeated({ detail, clientX, clientY, timeStamp }: MouseEvent): boolean {
  if (!detail || !previous?.detail || timeStamp - previous.timeStamp > SAME_GESTURE_MS) return false;
  return Math.hypot(clientX - previous.clientX, clientY - previous.clientY) < FINGER_PX;
}
