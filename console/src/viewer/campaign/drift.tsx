import type { History } from "../types";

export const PERCENT = "% of full scale";

export function keyOf({ stand, simulated, sensor, generation }: History): string {
  return [stand, simulated, sensor, generation].join("/");
}

export function nameOf({ sensor, generation }: History): string {
  return generation > 1 ? `${sensor} (no. ${generation})` : sensor;
}

export function Headings({ words, numbers }: { words: string[]; numbers: string[] }) {
  return (
    <thead>
      <tr>
        {[...words, ...numbers].map((text) => (
          <th key={text} className={numbers.includes(text) ? "number" : undefined}>
            {text}
          </th>
        ))}
      </tr>
    </thead>
  );
}
