/** The pages of a live stand. All but the first are fetched on first use, and can fail only by themselves. */

import { type ComponentType, lazy } from "react";
import type { StandProps } from "../panels/props";
import { StandPage } from "./StandPage";

export interface Page {
  name: string;
  path: string;
  about: string;
  Content: ComponentType<StandProps>;
}

const Viewer = lazy(async () => ({ default: (await import("../viewer/Viewer")).Viewer }));
const viewer = <Viewer />; // one element, so that React does not draw it again for every status

function page(name: string, about: string, load: () => Promise<ComponentType<StandProps>>): Page {
  return {
    name,
    path: `/${name.toLowerCase()}`,
    about,
    Content: lazy(async () => ({ default: await load() })),
  };
}

export const STAND: Page = {
  name: "Stand",
  path: "/",
  about: "Run the test: states, valves, pressures, alarms, redlines and the log",
  Content: StandPage,
};

export const PAGES: Page[] = [
  STAND,
  page(
    "Schematic",
    "The plumbing, with live readings and valve positions",
    async () => (await import("../schematic/SchematicPage")).SchematicPage,
  ),
  page(
    "Plots",
    "The profile's groups, and views of your own",
    async () => (await import("../plots/PlotsPage")).PlotsPage,
  ),
  page(
    "Channels",
    "Every channel's raw code, value, rate and age",
    async () => (await import("../plots/ChannelsPage")).ChannelsPage,
  ),
  page(
    "Environmental",
    "Air temperature, humidity and pressure",
    async () => (await import("../plots/EnvironmentalPage")).EnvironmentalPage,
  ),
  page(
    "Boards",
    "Each board's link, self-test and log",
    async () => (await import("../boards/BoardsPage")).BoardsPage,
  ),
  page(
    "Checkout",
    "The pass/fail sheet, checklists, the poll, leak and flow tests",
    async () => (await import("../checkout/CheckoutPage")).CheckoutPage,
  ),
  page(
    "Controller",
    "The thrust controller and its press valves",
    async () => (await import("../controller/ControllerPage")).ControllerPage,
  ),
  page(
    "Cameras",
    "Live video, and what is being recorded",
    async () => (await import("../cameras/CamerasPage")).CamerasPage,
  ),
  page(
    "Calibration",
    "Zero, tare and fit sensors",
    async () => (await import("../calibration/CalibrationPage")).CalibrationPage,
  ),
  page(
    "Profile",
    "Edit the profile as a draft, and apply it",
    async () => (await import("../editor/ProfilePage")).ProfilePage,
  ),
  page(
    "Broadcast",
    "State, clock and chosen readings in large figures, for a livestream",
    async () => (await import("./BroadcastPage")).BroadcastPage,
  ),
  page(
    "Account",
    "Who you are signed in as",
    async () => (await import("../people/AccountPage")).AccountPage,
  ),
  { name: "Runs", path: "/runs", about: "Recorded runs, this one included", Content: () => viewer },
];
