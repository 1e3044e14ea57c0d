// The scatter plot of two algorithms, which are the first two of the page's choice.

// One that is chosen alone meets its rival: the best of the others, or the commit before.
function pairOf(picker) {
  const count = picker.algorithms.length;
  const [a = 0, b] = chosen().filter((algorithm) => algorithm < count);
  if (b !== undefined) return [a, b];
  if (picker.rival === "first") return [a, a ? 0 : 1];
  return [a, a + 1 < count ? a + 1 : a - 1];
}

// Neither menu offers what the other shows, so the arrow keys pass over it.
function makePairMenus(figure, picker) {
  const menus = [...figure.querySelectorAll("select")];
  const choosePair = (pair) => {
    const before = pairOf(picker);
    const others = chosen().filter((algorithm) => ![...before, ...pair].includes(algorithm));
    choose([...pair, ...others].slice(0, MOST_CHOSEN));
  };
  menus.forEach((menu, side) => menu.addEventListener("change", () => {
    choosePair(pairOf(picker).with(side, Number(menu.value)));
  }));
  figure.querySelector(".swap").addEventListener("click", () => {
    choosePair(pairOf(picker).reverse());
  });
  onChoice(() => {
    const pair = pairOf(picker);
    menus.forEach((menu, side) => {
      for (const option of menu.options) option.disabled = option.index === pair[1 - side];
      menu.value = pair[side];
    });
  });
}

// The places of the instances that both ran.
function sharedBy(a, b) {
  const absent = new Set([...a.absent, ...b.absent]);
  return new Set([...a.values.keys()].filter((at) => !absent.has(at)));
}

const SHOWN_DIGITS = 6;
const ALL_DIGITS = 15;

// Two results as texts: rounded, but never before the point, nor so far that they look alike.
function resultTexts(results) {
  const text = (value, digits) => {
    if (value === null) return "unsolved";
    const whole = Math.abs(value) < 10 ** ALL_DIGITS ? String(Math.trunc(value)).length : 0;
    return String(Number(value.toPrecision(Math.max(digits, whole))));
  };
  for (let digits = SHOWN_DIGITS; ; digits++) {
    const texts = results.map((value) => text(value, digits));
    if (results[0] === results[1] || texts[0] !== texts[1] || digits === ALL_DIGITS) return texts;
  }
}

// Puts the pair into the chart, with a ring around the instance at `marked`, if any.
function withPair({ spec, notes }, picker, marked) {
  const [a, b] = pairOf(picker).map((algorithm) => picker.algorithms[algorithm]);
  const { low, high, unsolved } = picker.span;
  const place = (value) => (value === null ? unsolved : Math.max(low, Math.min(value, high)));
  const shared = sharedBy(a, b);
  const [layer] = layersOf(spec, "point");
  layer.data.values.forEach((row, series) => {
    const members = picker.members[series].filter((at) => shared.has(at));
    const texts = members.map((at) => resultTexts([a.values[at], b.values[at]]));
    row.x = members.map((at) => place(a.values[at]));
    row.y = members.map((at) => place(b.values[at]));
    row.tip0 = members.map((at) => picker.instances[at]);
    row.tip1 = texts.map(([text]) => `${a.name}: ${text}`);
    row.tip2 = texts.map(([, text]) => `${b.name}: ${text}`);
    row.tip3 = members.map((at) => picker.families?.[at]);
  });
  layer.transform = [{ flatten: ["x", "y", "tip0", "tip1", "tip2", "tip3"] }];
  spec.encoding.x.title = a.axis;
  spec.encoding.y.title = b.axis;
  if (shared.has(marked)) {
    const point = { x: place(a.values[marked]), y: place(b.values[marked]) };
    spec.layer.push({ ...ring([point], settings.ink), name: "marked" });
  }

  const solvedOnlyBy = (one, other) =>
    [...shared].filter((at) => one.values[at] !== null && other.values[at] === null).length;
  const [onlyA, onlyB] = [solvedOnlyBy(a, b), solvedOnlyBy(b, a)];
  const counts = [];
  if (shared.size < a.values.length) {
    counts.push(`Both ran ${shared.size} of the ${a.values.length} ${picker.noun}s.`);
  }
  if (onlyA || onlyB) {
    counts.push(`Solved by only one of the two: ${a.name} ${onlyA}, ${b.name} ${onlyB}.`);
  }
  return {
    title: `${a.name} against ${b.name}`,
    spec,
    notes: [...counts, ...notes],
    query: `compare(${a.spelled}, ${b.spelled}) ${picker.clauses}`,
  };
}
