// Makes the chosen algorithms stand out in a chart's specification.
// A row of its data is a whole series, with lists of coordinates: see vega_lite.py.

const GREY_WIDTH = 0.7;
const LIT_WIDTH = 3;
const LIT_MARKERS = 6;
const DIMMED = 0.45;
const RING_SIZE = 260;

const chosenNames = () => chosen().map((algorithm) => algorithms[algorithm]);
const layersOf = (spec, type) => spec.layer?.filter((layer) => layer.mark.type === type) ?? [];
const rowsOf = (layers) => layers.flatMap((layer) => layer.data.values);
const namesIn = (layers) => rowsOf(layers).flatMap((row) => row.name ?? []);

// Whether a chart has anything of the algorithms that can be chosen.
function followsChoice(spec) {
  const names = new Set(namesIn(spec.layer ?? []));
  return algorithms.some((name) => names.has(name));
}

function highlight(spec) {
  if (!chosen().length || !followsChoice(spec)) return;
  if (spec.usermeta.curves) lightCurves(spec);
  else if (spec.usermeta.layout === "rows" || layersOf(spec, "line").length) dimOthers(spec);
  else ringPoints(spec);
}

// The chosen get the colours. The virtual best and the winner stay, to compare them with.
function lightCurves(spec) {
  const { count, labels, spare } = spec.usermeta.curves;
  const lines = layersOf(spec, "line");
  const [markers] = layersOf(spec, "point");
  const drawn = rowsOf(lines);
  const [best, winner] = [...drawn].reverse();
  const looks = new Map([[best, { colour: settings.ink, shape: "diamond" }]]);
  if (!chosenNames().includes(winner.name)) {
    looks.set(winner, { colour: settings.darkGrey, shape: settings.shapes.at(-1) });
  }
  const references = [...looks.keys()];
  const lit = [];
  for (const algorithm of chosen()) {
    const line = [...drawn, ...spare].find(({ name }) => name === algorithms[algorithm]);
    if (!line) continue;
    line.series = new Map(labels).get(line.name);
    looks.set(line, { colour: colourOf(algorithm), shape: shapeOf(algorithm) });
    lit.push(line);
  }

  const others = drawn.filter((line) => !looks.has(line));
  const left = count - (looks.size - 1);
  const rest = `${left.toLocaleString("en")} other${left === 1 ? "" : "s"}`;
  for (const line of others) line.series = rest;
  if (others.length) looks.set(others[0], { colour: settings.grey, shape: "stroke" });
  const domain = [...looks.keys()].map((line) => line.series);
  const scale = (key) => ({ domain, range: [...looks.values()].map((look) => look[key]) });
  for (const layer of spec.layer) layer.encoding.color.scale = scale("colour");
  markers.encoding.shape.scale = scale("shape");

  const top = lines.at(-1);
  const layer = (rows, strokeWidth) => {
    const values = rows.map((row, id) => ({ ...row, id }));
    return { ...top, mark: { ...top.mark, strokeWidth }, data: { values } };
  };
  markers.data.values = [...references, ...lit].map(withFewPoints);
  spec.layer = [
    layer(others, GREY_WIDTH),
    layer(references, top.mark.strokeWidth),
    layer(lit, LIT_WIDTH),
    markers,
  ];
}

function withFewPoints(line) {
  const stride = Math.ceil(line.x.length / LIT_MARKERS);
  const isKept = (_, at) => (line.x.length - 1 - at) % stride === 0;
  return { ...line, x: line.x.filter(isKept), y: line.y.filter(isKept) };
}

function ring(values, colour) {
  const mark = { type: "point", size: RING_SIZE, stroke: colour, strokeWidth: 2.5, opacity: 1 };
  return { data: { values }, mark };
}

function ringPoints(spec) {
  const points = rowsOf(layersOf(spec, "point")).flatMap((row) =>
    row.x.map((x, at) => ({ x, y: row.y[at], name: row.name?.[at] })));
  for (const algorithm of chosen()) {
    const own = points.filter((point) => point.name === algorithms[algorithm]);
    spec.layer.push(ring(own, colourOf(algorithm)));
  }
}

function dimOthers(spec) {
  const names = chosenNames();
  if (!namesIn(spec.layer).some((name) => names.includes(name))) return;
  for (const layer of spec.layer.filter((candidate) => namesIn([candidate]).length)) {
    for (const row of layer.data.values) {
      const owners = Array.isArray(row.name) ? row.name : row.x.map(() => row.name);
      row.opacity = owners.map((name) => (names.includes(name) ? 1 : DIMMED));
    }
    layer.transform[0].flatten.push("opacity");
    layer.encoding.opacity = { field: "opacity", type: "quantitative", scale: null, legend: null };
  }
}
