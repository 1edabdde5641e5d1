/** Which pages a profile's `[gui].tabs` pins. */

import type { Stand } from "../api/types";

// Each page's path, and the Diablo stack's views that are nearest to it.
const VIEWS: Record<string, string[]> = {
  "/": ["stand", "unified", "single-pane", "status", "tablet", "phone", "mobile"],
  "/schematic": ["pid"],
  "/plots": ["fuel", "lox", "copv", "gse", "chamber", "lcs-tcs-rtd", "encoders", "raw-plots", "all-plots"],
  "/channels": ["sensor-info"],
  "/environmental": [],
  "/boards": ["self-tests", "flash"],
  "/checkout": ["feed-char", "solenoid-char", "igniter-test"],
  "/controller": [],
  "/cameras": ["video"],
  "/calibration": [],
  "/runs": ["session", "recordings"],
  "/profile": ["config"],
  "/broadcast": ["livestream"],
  "/account": [],
};

export function pathOfTab(tab: string): string | undefined {
  const name = tab
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-");
  return Object.entries(VIEWS).find(([path, views]) => path === `/${name}` || views.includes(name))?.[0];
}

/** The Stand page is always first. */
export function pinnedPaths(stand: Pick<Stand, "tabs" | "has_controller" | "has_cameras">): string[] {
  const usual = [
    "/schematic",
    "/plots",
    "/checkout",
    ...(stand.has_controller ? ["/controller"] : []),
    ...(stand.has_cameras ? ["/cameras"] : []),
    "/calibration",
    "/runs",
  ];
  const asked = stand.tabs.flatMap((tab) => pathOfTab(tab) ?? []);
  return [...new Set(["/", ...(asked.length ? asked : usual)])];
}
