import { useEffect, useRef } from "react";
import { stand } from "../live/connection";
import { useStore } from "../live/store";
import { pathOfTab, pinnedPaths } from "../model/tabs";
import type { StandProps } from "../panels/props";
import { Link, place, popOut } from "../ui/navigation";
import { PAGES, type Page, STAND } from "./pages";
import "./pages.css";

function AllPages({ stand }: StandProps) {
  const unknown = stand.tabs.filter((tab) => !pathOfTab(tab));
  return (
    <main className="all-pages">
      <ul className="list">
        {PAGES.map(({ name, path, about }) => (
          <li key={path}>
            <Link href={path} className="label">
              {name}
            </Link>
            <p className="dim">{about}</p>
            <button
              type="button"
              className="pop-out"
              aria-label={`Pop out ${name}`}
              onClick={() => popOut(path)}
            >
              Pop out
            </button>
          </li>
        ))}
      </ul>
      {unknown.length > 0 && (
        <p className="caution">The profile pins tabs that match no page: {unknown.join(", ")}</p>
      )}
    </main>
  );
}

const ALL: Page = { name: "All pages", path: "/pages", about: "", Content: AllPages };

export function usePage(): Page {
  const first = `/${useStore(place).pathname.split("/")[1]}`;
  return [...PAGES, ALL].find(({ path }) => path === first) ?? STAND;
}

/** The pinned pages, and the one in view. */
export function Navigation() {
  const [current, described] = [usePage(), useStore(stand)];
  const paths = new Set([...(described ? pinnedPaths(described) : []), current.path]);
  const pinned = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const row = pinned.current as HTMLElement;
    const resizer = new ResizeObserver(() => {
      const tab = row.querySelector<HTMLElement>("[aria-current]");
      if (tab) row.scrollTo(tab.offsetLeft - (row.clientWidth - tab.offsetWidth) / 2, 0);
    });
    resizer.observe(row);
    return () => resizer.disconnect();
  }, [current, described]);
  const tab = (page: Page) => (
    <Link key={page.path} href={page.path} aria-current={page === current ? "page" : undefined}>
      {page.name}
    </Link>
  );
  return (
    <nav className="tabs" aria-label="Pages">
      <div ref={pinned} className="pinned">
        {[...paths].flatMap((path) => PAGES.filter((page) => page.path === path).map(tab))}
      </div>
      {tab(ALL)}
    </nav>
  );
}
