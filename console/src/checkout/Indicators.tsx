/** For the frame: the pad, and whether it is safe to approach. */
export function Indicators() {
  return null;
}
