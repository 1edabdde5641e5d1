import { expect, test } from "vitest";
import { readable } from "./color";

test("a bright colour is kept", () => {
  expect(readable("#00FF59")).toBe("#00ff59");
  expect(readable("#ff0")).toBe("#ffff00");
});

test("black becomes the first grey past 7:1, which WCAG puts at #959595", () => {
  const level = Number.parseInt(readable("#000000")?.slice(1, 3) ?? "", 16);
  expect(level).toBeGreaterThanOrEqual(0x95);
  expect(level).toBeLessThan(0x9d);
});

test("a dark colour keeps its hue", () => {
  expect(readable("#0000ff")).toMatch(/^#(8.)\1ff$/);
});

test("anything else is not passed to the page", () => {
  expect(readable("url(x)")).toBeNull();
});
