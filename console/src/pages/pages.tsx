/** The pages of a live stand. All but the first are fetched on first use, and can fail only by themselves. */

import { type ComponentType, lazy } from "react";
import { useStore } from "../live/store";
import type { StandProps } from "../panels/props";
import { Link, place } from "../ui/navigation";
import { StandPage } from "./StandPage";

interface Page {
  name: string;
  path: string;
  Content: ComponentType<StandProps>;
}

const Calibration = lazy(async () => ({
  default: (await import("../calibration/CalibrationPage")).CalibrationPage,
}));
const Viewer = lazy(async () => ({ default: (await import("../viewer/Viewer")).Viewer }));
const viewer = <Viewer />; // one element, so that React does not draw it again for every status

const STAND: Page = { name: "Stand", path: "/", Content: StandPage };
const PAGES: Page[] = [
  STAND,
  { name: "Calibration", path: "/calibration", Content: Calibration },
  { name: "Runs", path: "/runs", Content: () => viewer },
];

export function usePage(): Page {
  const first = `/${useStore(place).pathname.split("/")[1]}`;
  return PAGES.find(({ path }) => path === first) ?? STAND;
}

export function Navigation() {
  const current = usePage();
  return (
    <nav className="tabs" aria-label="Pages">
      {PAGES.map((page) => (
        <Link key={page.path} href={page.path} aria-current={page === current ? "page" : undefined}>
          {page.name}
        </Link>
      ))}
    </nav>
  );
}
