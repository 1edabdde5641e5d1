import { expect, test } from "vitest";
import { pinnedPaths } from "./tabs";

const pinned = (tabs: string[], has_cameras = false) =>
  pinnedPaths({ tabs, has_cameras, has_controller: false }).join(" ");

test("a profile's tabs pin the nearest pages, each once", () => {
  expect(pinned(["config", "Sensor Info", "fuel", "plots", "nonsense", "unified"])).toBe(
    "/ /profile /channels /plots",
  );
});

test("without tabs that match, only pages that the stand can use are pinned", () => {
  expect(pinned(["nonsense"])).toBe("/ /schematic /plots /checkout /calibration /runs");
  expect(pinned([], true)).toContain("/cameras");
});
