// Makes the chosen algorithms stand out in a chart's specification.

const LIT_WIDTH = 3;
const LIT_MARKERS = 6;
const DIMMED = 0.45;
const RING_SIZE = 260;

const chosenNames = () => chosen().map((algorithm) => algorithms[algorithm]);

// Whether a chart has anything of the algorithms that can be chosen.
function followsChoice(spec) {
  const { curves, points, layout } = spec.usermeta ?? {};
  if (layout === "rows") return spec.data.values.some((row) => algorithms.includes(row.name));
  return Boolean(curves || points);
}

function highlight(spec) {
  if (!chosen().length || !followsChoice(spec)) return;
  if (spec.usermeta.curves) lightCurves(spec);
  else if (spec.usermeta.points) ringPoints(spec);
  else dimOtherRows(spec);
}

// The chosen get the colours. The virtual best and the winner stay, to compare them with.
function lightCurves(spec) {
  const [grey, named, markers] = spec.layer;
  const { count, spare } = spec.usermeta.curves;
  const [best, winner] = [...named.data.values].reverse();
  const drawn = [...grey.data.values, ...named.data.values];
  const { color, shape } = markers.encoding;
  const bestLook = { colour: color.scale.range[0], shape: shape.scale.range[0] };
  const looks = new Map([[best, bestLook]]);
  if (!chosenNames().includes(winner.algorithm)) {
    looks.set(winner, { colour: settings.darkGrey, shape: settings.shapes.at(-1) });
  }
  const references = [...looks.keys()];
  const lit = [];
  for (const algorithm of chosen()) {
    const line = [...drawn, ...spare].find((each) => each.algorithm === algorithms[algorithm]);
    if (!line) continue;
    line.series = line.legend ?? line.series;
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
  shape.scale = scale("shape");

  grey.data.values = others;
  named.data.values = references;
  markers.data.values = [...references, ...lit].map(withFewPoints);
  const mark = { ...named.mark, strokeWidth: LIT_WIDTH };
  spec.layer = [grey, named, { ...named, name: "lit", mark, data: { values: lit } }, markers];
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
  const points = spec.layer.flatMap((layer) => layer.data.values);
  for (const algorithm of chosen()) {
    const own = points.filter((point) => point.name === algorithms[algorithm]);
    spec.layer.push(ring(own, colourOf(algorithm)));
  }
}

function dimOtherRows(spec) {
  const names = chosenNames();
  const rows = spec.data.values;
  if (!rows.some((row) => names.includes(row.name))) return;
  for (const row of rows) row.opacity = names.includes(row.name) ? 1 : DIMMED;
  const opacity = { field: "opacity", type: "quantitative", scale: null, legend: null };
  for (const layer of spec.layer.filter((each) => !each.data)) {
    layer.encoding = { ...layer.encoding, opacity };
  }
}
