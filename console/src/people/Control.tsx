/** Who holds control, and its hand-over. */
export function Control() {
  return null;
}
