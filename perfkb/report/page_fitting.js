// Fits a chart to the room that the page has. Lengths are in pixels.

const NARROW = 640;
const WIDEST = 900;
const SQUARE_SIDE = 440;
const AXIS_ROOM = 80;
const NAME_ROOM = 16;
const NUMBER_ROOM = 24; // fitting moves the numbers at the ends of rows after it has measured them

// On a phone the legend goes below the chart, and a bar's name above the bar.
function fitted(spec, room) {
  const config = structuredClone(settings.config);
  const isNarrow = room < NARROW;
  const layout = spec.usermeta?.layout;
  if (isNarrow) {
    const labelLimit = room - AXIS_ROOM;
    Object.assign(config.legend, { orient: "bottom", direction: "vertical", labelLimit });
  }
  if (spec.concat) return { ...fittedPanels(spec, room), config };
  if (layout === "fixed") return { ...spec, config };
  if (layout === "square" && !isNarrow) {
    return { ...spec, config, width: SQUARE_SIDE, height: SQUARE_SIDE };
  }
  const autosize = { type: "fit-x", contains: "padding" };
  const sized = { ...spec, config, autosize, width: Math.min(room, WIDEST) };
  if (layout === "square") sized.height = room - AXIS_ROOM;
  if (layout === "rows") {
    const { padding } = config;
    sized.padding = { left: padding, top: padding, right: NUMBER_ROOM, bottom: padding };
    if (isNarrow) putNamesAboveRows(sized, room);
  }
  return sized;
}

function putNamesAboveRows(spec, room) {
  spec.height += spec.usermeta.rows * NAME_ROOM;
  // An interval's numbers would leave the chart no room. They are also in the table.
  for (const row of spec.layer.flatMap((layer) => layer.data.values)) {
    if (row.brief) row.text = row.brief;
  }
  const labelOffset = { expr: `2 * ${spec.encoding.y.axis.labelOffset.expr} - 14` };
  const above = { labelAlign: "left", labelPadding: -2, labelOffset, zindex: 1, grid: false };
  Object.assign(spec.encoding.y.axis, above, { labelLimit: room });
}

// As many panels stand side by side as have room, and a single one is made to fit.
function fittedPanels(spec, room) {
  const width = spec.concat[0].width;
  const columns = Math.min(spec.columns, Math.floor(room / (width + AXIS_ROOM)));
  if (columns > 1) return { ...spec, columns };
  const fitting = Math.min(room, WIDEST) - AXIS_ROOM - 2 * settings.config.padding;
  const widest = spec.columns === 1 ? fitting : Math.min(width, fitting);
  for (const panel of spec.concat) {
    panel.width = widest;
    if (!panel.title) continue;
    Object.assign(panel.title, { frame: "bounds", limit: widest + AXIS_ROOM });
    if (widest >= NARROW) panel.title.text = panel.title.text.join("");
  }
  return { ...spec, columns: 1 };
}
