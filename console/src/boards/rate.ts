const WINDOW_MS = 10_000;
const SILENT_MS = 3000; // the slowest board beats every 2 s

/** How fast a counter rises. It is timed from rise to rise, so that one a second does not flicker. */
export class Rate {
  #last: { count: number; ms: number } | null = null; // the last rise, or the first look
  #rises: { count: number; ms: number }[] = [];

  /** Per second; null until it can be told. */
  at(ms: number, count: number): number | null {
    if (!this.#last || count < this.#last.count) {
      this.#last = { count, ms };
      this.#rises = [];
    } else if (count > this.#last.count) {
      const before = ms - this.#last.ms > SILENT_MS ? [] : this.#rises;
      this.#last = { count, ms };
      this.#rises = [...before.filter((rise) => ms - rise.ms <= WINDOW_MS), this.#last];
    }
    const [first, last] = [this.#rises[0], this.#last];
    if (ms - last.ms > SILENT_MS) return 0;
    return first && first.ms < last.ms ? ((last.count - first.count) * 1000) / (last.ms - first.ms) : null;
  }
}
