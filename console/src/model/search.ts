/** Whether each word of a search is in one of the texts. */
export function matches(search: string, ...texts: (string | null | undefined | false)[]): boolean {
  const whole = texts.filter(Boolean).join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => whole.includes(word));
}
