// What is wrong with a drawn schematic, measured on the page itself.
(sheet) => {
  const origin = sheet.getBoundingClientRect();
  const box = (r, name) => ({
    name,
    left: r.left - origin.left,
    right: r.right - origin.left,
    top: r.top - origin.top,
    bottom: r.bottom - origin.top,
  });
  const inks = [...sheet.querySelectorAll(".part :is(p, .gauge > b, .symbol)")].map((element) =>
    box(element.getBoundingClientRect(), element.textContent || element.closest(".part").dataset.part),
  );
  const runs = [...sheet.querySelectorAll(".pipe .run")].flatMap((path, line) =>
    [...path.getAttribute("d").matchAll(/M(\S+) ([\d.]+)([HV])([\d.]+)/g)].map(([, x, y, way, to]) => ({
      name: `the line of ${path.parentElement.dataset.place}`,
      line,
      way,
      left: +x,
      top: +y,
      right: way === "H" ? +to : +x,
      bottom: way === "V" ? +to : +y,
    })),
  );
  const meet = (a, b, by) =>
    a.left + by < b.right && b.left + by < a.right && a.top + by < b.bottom && b.top + by < a.bottom;
  const pairs = (boxes) => boxes.flatMap((a, n) => boxes.slice(n + 1).map((b) => [a, b]));
  const touching = pairs(runs).filter(([a, b]) => a.line !== b.line && meet(a, b, -4));
  const overlaps = [
    ...pairs(inks).filter(([a, b]) => meet(a, b, 1)),
    ...inks.flatMap((ink) => runs.filter((run) => meet(ink, run, 1)).map((run) => [ink, run])),
    ...touching.filter(([a, b]) => a.way === b.way),
  ];
  const ends = runs.flatMap((run) => [
    [run, { left: run.left, right: run.left, top: run.top, bottom: run.top }],
    [run, { left: run.right, right: run.right, top: run.bottom, bottom: run.bottom }],
  ]);
  const symbols = [...sheet.querySelectorAll(".symbol")].map((each) => box(each.getBoundingClientRect()));
  const isHeld = ([run, end]) =>
    [...symbols, ...runs.filter((other) => other !== run && other.line === run.line)].some((b) => meet(end, b, -2));
  return {
    overlaps: overlaps.map(([a, b]) => [a.name, b.name]),
    loose_ends: ends.filter((end) => !isHeld(end)).map(([run]) => run.name),
    crossings: touching.length,
  };
};
