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
const Schematic = lazy(async () => ({ default: (await import("../schematic/SchematicPage")).SchematicPage }));
const Plots = lazy(async () => ({ default: (await import("../plots/PlotsPage")).PlotsPage }));
const Channels = lazy(async () => ({ default: (await import("../plots/ChannelsPage")).ChannelsPage }));
const Environmental = lazy(async () => ({
  default: (await import("../plots/EnvironmentalPage")).EnvironmentalPage,
}));
const Boards = lazy(async () => ({ default: (await import("../boards/BoardsPage")).BoardsPage }));
const Checkout = lazy(async () => ({ default: (await import("../checkout/CheckoutPage")).CheckoutPage }));
const Controller = lazy(async () => ({
  default: (await import("../controller/ControllerPage")).ControllerPage,
}));
const Cameras = lazy(async () => ({ default: (await import("../cameras/CamerasPage")).CamerasPage }));
const Profile = lazy(async () => ({ default: (await import("../editor/ProfilePage")).ProfilePage }));
const Account = lazy(async () => ({ default: (await import("../people/AccountPage")).AccountPage }));
const Viewer = lazy(async () => ({ default: (await import("../viewer/Viewer")).Viewer }));
const viewer = <Viewer />; // one element, so that React does not draw it again for every status

const STAND: Page = { name: "Stand", path: "/", Content: StandPage };
const PAGES: Page[] = [
  STAND,
  { name: "Schematic", path: "/schematic", Content: Schematic },
  { name: "Plots", path: "/plots", Content: Plots },
  { name: "Channels", path: "/channels", Content: Channels },
  { name: "Environmental", path: "/environmental", Content: Environmental },
  { name: "Boards", path: "/boards", Content: Boards },
  { name: "Checkout", path: "/checkout", Content: Checkout },
  { name: "Controller", path: "/controller", Content: Controller },
  { name: "Cameras", path: "/cameras", Content: Cameras },
  { name: "Profile", path: "/profile", Content: Profile },
  { name: "Account", path: "/account", Content: Account },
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
