/** What the lists of runs, firings and sensors have above them. */

import type { ReactNode } from "react";
import { useStore } from "../../live/store";
import { Link, place } from "../../ui/navigation";
import { Search } from "../parts";
import { refresh } from "../requests";
import { shared, urlOf, useQuery } from "./query";

const LISTS = {
  Runs: "/runs",
  Burns: "/runs/burns",
  "Flow tests": "/runs/flow-tests",
  Drift: "/runs/drift",
};

export function Lists() {
  const { pathname, searchParams } = useStore(place);
  const shown = pathname === "/" ? LISTS.Runs : pathname; // where the viewer opens without a stand
  return (
    <nav className="tabs lists" aria-label="Lists">
      {Object.entries(LISTS).map(([name, path]) => (
        <Link
          key={name}
          href={urlOf(path, shared(searchParams))}
          aria-current={path === shown ? "page" : undefined}
        >
          {name}
        </Link>
      ))}
    </nav>
  );
}

interface ChoiceProps {
  label: string;
  name: string;
  options: Record<string, string>;
  absent?: string; // the option that holds while the URL has none
}

export function Choice({ label, name, options, absent = "" }: ChoiceProps) {
  const [query, change] = useQuery();
  const value = query.get(name) ?? absent;
  return (
    <label>
      <span className="dim label">{label}</span>
      <select value={value} onChange={({ target }) => change({ [name]: target.value })}>
        {Object.entries({ ...options, [value]: options[value] ?? value }).map(([key, text]) => (
          <option key={key} value={key}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

function Day({ label, name }: { label: string; name: string }) {
  const [query, change] = useQuery();
  return (
    <label>
      <span className="dim label">{label}</span>
      <input
        type="date"
        max="9000-01-01"
        value={query.get(name) ?? ""}
        onChange={({ target }) => change({ [name]: target.value })}
      />
    </label>
  );
}

interface FiltersProps {
  what: string;
  stands: string[];
  profiles: string[];
  reality: string;
  children?: ReactNode;
}

export function Filters({ what, stands, profiles, reality, children }: FiltersProps) {
  const [query, change] = useQuery();
  const anyOf = (names: string[]) => ({
    "": "Any",
    ...Object.fromEntries(names.map((name) => [name, name])),
  });
  const realities = { real: "Real", simulated: "Simulated", both: "Both" };
  return (
    <div className="tools filters">
      <Search
        label={`Search ${what}`}
        value={query.get("search") ?? ""}
        onChange={(search) => change({ search })}
      />
      <Choice label="Stand" name="stand" options={anyOf(stands)} />
      <Choice label="Profile" name="profile" options={anyOf(profiles)} />
      <Day label="From" name="from" />
      <Day label="To" name="to" />
      <Choice label="Show" name="show" options={realities} absent={reality} />
      {children}
      <button type="button" onClick={refresh}>
        Refresh
      </button>
    </div>
  );
}

/** Which rows of a long list are shown. */
export function Pager({ count, size }: { count: number; size: number }) {
  const [query, change] = useQuery();
  const skip = Number(query.get("skip")) || 0;
  const turn = (by: number) => () => change({ skip: `${Math.max(0, skip + by)}` });
  return (
    (count > size || skip > 0) && (
      <div className="tools">
        <button type="button" disabled={!skip} onClick={turn(-size)}>
          Previous
        </button>
        <p role="status">{`${Math.min(skip + 1, count)} to ${Math.min(skip + size, count)} of ${count}`}</p>
        <button type="button" disabled={skip + size >= count} onClick={turn(size)}>
          Next
        </button>
      </div>
    )
  );
}
