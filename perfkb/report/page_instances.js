// The scatter plot's points as a list, which keyboard and touch can reach.

const LISTED_AT_ONCE = 400; // sorting and filtering cover all instances

const wordCell = (text) => ({ text, number: NaN });

// How far apart two results are: by their ratio where there is one. A lone failure is furthest.
function distanceOf(a, b, haveRatios) {
  if (a === b) return 0;
  if (a === null || b === null) return Number.MAX_VALUE;
  return haveRatios ? Math.min(Math.abs(Math.log(a / b)), Number.MAX_VALUE / 2) : Math.abs(a - b);
}

function betterOf(a, b, at, picker) {
  const [first, second] = [a.values[at], b.values[at]];
  if (first === second) return "";
  if (first === null || second === null) return first === null ? b.label : a.label;
  return (first < second) === picker.lowerIsBetter ? a.label : b.label;
}

// The names of the columns, and a line for each instance: those that differ most come first.
function listOf(picker) {
  const [a, b] = pairOf(picker).map((algorithm) => picker.algorithms[algorithm]);
  const { families } = picker;
  const lines = [...sharedBy(a, b)].map((at) => {
    const words = [betterOf(a, b, at, picker), ...(families ? [families[at]] : [])];
    const values = [a.values[at], b.values[at]];
    const texts = resultTexts(values);
    const results = values.map((value, side) => ({ text: texts[side], number: value ?? NaN }));
    const cells = [wordCell(picker.instances[at]), ...results, ...words.map(wordCell)];
    const text = [...cells.map((cell) => cell.text), picker.hashes?.[at]].join("\n").toLowerCase();
    return { at, cells, text, distance: distanceOf(...values, picker.span.log) };
  });
  lines.sort((one, other) => other.distance - one.distance);
  const names = [picker.noun, a.axis, b.axis, "better", ...(families ? ["family"] : [])];
  return { names, lines };
}

const INSTANCE_COLUMNS = ["pinned long", "number", "number", "", ""];

function instanceHeader(name, column) {
  const button = element("button", { type: "button" }, element("span", {}, name));
  return element("th", { scope: "col", className: INSTANCE_COLUMNS[column] }, button);
}

// Only the first name is a stop for the Tab key. The arrow keys lead to the others.
function instanceRow({ at, cells }, place) {
  const [name, ...others] = cells.map((cell) => cell.text);
  const button = element("button", { type: "button", value: at, tabIndex: place ? -1 : 0 }, name);
  const cell = (content, column) => element("td", { className: INSTANCE_COLUMNS[column] }, content);
  return element("tr", {}, ...[button, ...others].map(cell));
}

// Calls `mark` with the place of the instance that the reader turns to.
function makeInstanceList(box, picker, mark) {
  const table = box.querySelector("table");
  const [body] = table.tBodies;
  const more = box.querySelector(".more");
  let lines = [];
  let matches = () => true;
  let pair = "";
  let listed = LISTED_AT_ONCE;

  const fill = () => {
    const found = lines.filter((line) => matches(line.text));
    body.replaceChildren(...found.slice(0, listed).map(instanceRow));
    const share = found.length < lines.length ? `${found.length} of ` : "";
    more.hidden = found.length <= listed;
    const limit = more.hidden ? "" : `, the first ${listed} listed`;
    box.querySelector("output").value = `${share}${lines.length} rows${limit}`;
    for (const header of table.tHead.rows[0].cells) delete header.dataset.cut;
    hideCutNumbers(table.parentElement);
  };
  onChoice(() => {
    if (pair === String(pairOf(picker))) return;
    pair = String(pairOf(picker));
    const list = listOf(picker);
    lines = list.lines;
    table.tHead.rows[0].replaceChildren(...list.names.map(instanceHeader));
    fill();
  });
  onFilter(box.querySelector("input"), (test) => {
    matches = test;
    fill();
  });
  onSort(table, (column, sign) => {
    lines.sort((a, b) => compareCells(a.cells[column], b.cells[column], sign));
    fill();
  });

  more.addEventListener("click", () => {
    listed *= 2;
    fill();
  });

  const turnTo = (event) => {
    const row = event.target.closest("tr");
    if (!row || row.matches(".chosen")) return;
    for (const other of body.rows) {
      other.classList.toggle("chosen", other === row);
      other.querySelector("button").tabIndex = other === row ? 0 : -1;
    }
    mark(Number(row.querySelector("button").value));
  };
  body.addEventListener("click", turnTo);
  body.addEventListener("focusin", turnTo);
  body.addEventListener("keydown", (event) => {
    const row = event.target.closest("tr");
    const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling };
    if (!next[event.key]) return;
    event.preventDefault();
    next[event.key].querySelector("button").focus();
  });
}
