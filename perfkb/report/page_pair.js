// The scatter plot of two algorithms, which are the first two of the page's choice.

// One that is chosen alone meets its rival: the best of the others, or the commit before.
function pairOf(picker) {
  const count = picker.algorithms.length;
  const [a = 0, b] = chosen().filter((algorithm) => algorithm < count);
  if (b !== undefined) return [a, b];
  if (picker.rival === "first") return [a, a ? 0 : 1];
  return [a, a + 1 < count ? a + 1 : a - 1];
}

function makePairMenus(figure, picker) {
  const menus = [...figure.querySelectorAll("select")];
  menus.forEach((menu, side) => menu.addEventListener("change", () => {
    const before = pairOf(picker);
    const wanted = Number(menu.value);
    const pair = before.includes(wanted) ? [before[1], before[0]] : before.with(side, wanted);
    const others = chosen().filter((each) => !before.includes(each) && each !== wanted);
    choose([...pair, ...others].slice(0, MOST_CHOSEN));
  }));
  onChoice(() => pairOf(picker).forEach((algorithm, side) => { menus[side].value = algorithm; }));
}

// Puts the pair into the chart, with a ring around the instance at `marked`, if any.
function withPair({ spec, notes }, picker, marked) {
  const [a, b] = pairOf(picker).map((algorithm) => picker.algorithms[algorithm]);
  const layer = spec.layer.at(-1);
  layer.data.values.forEach((point, at) => {
    Object.assign(point, { a: a.values[at], b: b.values[at], first: a.name, second: b.name });
  });
  spec.encoding.x.title = a.axis;
  spec.encoding.y.title = b.axis;
  if (marked !== null) {
    const around = ring([{ ...layer.data.values[marked] }], settings.config.text.color);
    spec.layer.push({ ...around, name: "marked", transform: layer.transform });
  }

  const solvedOnlyBy = (one, other) =>
    one.values.filter((value, at) => value !== null && other.values[at] === null).length;
  const [onlyA, onlyB] = [solvedOnlyBy(a, b), solvedOnlyBy(b, a)];
  const counts = `Solved by only one of the two: ${a.name} ${onlyA}, ${b.name} ${onlyB}.`;
  return {
    title: `${a.name} against ${b.name}`,
    spec,
    notes: onlyA || onlyB ? [counts, ...notes] : notes,
    query: `compare(${a.spelled}, ${b.spelled}) ${picker.clauses}`,
  };
}
