import { expect, test } from "vitest";
import { numberOf, slug } from "./config";

test("only what is plainly a number becomes one", () => {
  expect(["650", "-0.5", ".5", "1e3"].map(numberOf)).toEqual([650, -0.5, 0.5, 1000]);
  const unclear = ["1,000", "650 psi", "0x10", "Infinity", "1e999", ""];
  expect(unclear.map(numberOf)).toEqual(unclear);
});

test("a script spells a name in capitals, with one _ for each run of punctuation", () => {
  expect(["Vent (GSE)", "FT-PT-R", " fuel  vent"].map(slug)).toEqual(["VENT_GSE", "FT_PT_R", "FUEL_VENT"]);
});
