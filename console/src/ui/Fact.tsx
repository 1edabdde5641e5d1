import type { ReactNode } from "react";

/** A term and its value, within a `dl`. */
export function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <div>
      <dt className="dim label">{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}
