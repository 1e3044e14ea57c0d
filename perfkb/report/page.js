// Makes the page's tables sort and filter, and draws its charts. Names only ever reach the page as text.

const config = JSON.parse(document.getElementById("config").textContent);
const natural = new Intl.Collator("en", { numeric: true });
const NARROW = 640;
const ERRORS = 1; // Vega's log level

function makeSortable(table) {
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => header.addEventListener("click", () => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headers.forEach((each) => each.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const keyed = [...table.tBodies[0].rows].map((row) => {
      const cell = row.cells[column];
      return { row, text: cell.textContent, number: parseFloat(cell.dataset.value?.replace("inf", "Infinity")) };
    });
    // Either way, numbers come before words and empty cells come last.
    keyed.sort((a, b) => !a.text - !b.text || isNaN(a.number) - isNaN(b.number)
      || sign * (isNaN(a.number) ? natural.compare(a.text, b.text) : a.number - b.number));
    table.tBodies[0].append(...keyed.map((each) => each.row));
  }));
}

function makeFilterable(box, input) {
  const rows = [...box.querySelectorAll("tbody tr")];
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join("\n").toLowerCase());
  const filter = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    rows.forEach((row, at) => { row.hidden = !words.every((word) => texts[at].includes(word)); });
    const shown = rows.filter((row) => !row.hidden).length;
    box.querySelector("output").textContent = `${shown < rows.length ? `${shown} of ` : ""}${rows.length} rows`;
  };
  input.addEventListener("input", filter);
  filter();
}

// On a phone the legend goes below the chart, and a bar's name above the bar.
function fitted(spec, room) {
  const layout = spec.usermeta?.layout;
  const own = structuredClone(config);
  if (layout === "fixed") return { ...spec, config: own };
  const narrow = room < NARROW;
  const sized = { width: Math.min(room, 900), autosize: { type: "fit-x", contains: "padding" }, config: own };
  if (narrow) Object.assign(own.legend, { orient: "bottom", direction: "vertical" });
  if (layout === "square" && narrow) sized.height = room - 80;
  if (layout === "square" && !narrow) Object.assign(sized, { width: 440, height: 440, autosize: "pad" });
  if (layout === "rows" && narrow) {
    sized.height = { step: 34 };
    // An interval's numbers would leave the chart no room. They are also in the table.
    for (const row of spec.data.values) row.text = row.text.split("  ")[0];
    Object.assign(own.axisBand, { labelAlign: "left", labelPadding: -2, labelOffset: -14, zindex: 1 });
    delete spec.encoding.y.axis;
  }
  return { ...spec, ...sized };
}

// Puts the two chosen algorithms into the scatter plot, and returns its title and first notes.
function pick(figure, spec, picker) {
  const [a, b] = [...figure.querySelectorAll("select")].map((select) => picker.algorithms[select.value]);
  spec.layer.at(-1).data.values.forEach((point, at) => Object.assign(point, { a: a.values[at], b: b.values[at] }));
  spec.encoding.x.title = a.axis;
  spec.encoding.y.title = b.axis;
  figure.parentElement.querySelector(".query code").textContent = `compare(${a.spelled}, ${b.spelled}) ${picker.clauses}`;
  const only = (one, other) => one.values.filter((value, at) => value !== null && other.values[at] === null).length;
  const counts = `Instances that only one of the two solves: ${a.name} ${only(a, b)}, ${b.name} ${only(b, a)}.`;
  return { title: `${a.name} against ${b.name}`, notes: only(a, b) || only(b, a) ? [counts] : [] };
}

const embed = (holder, spec, renderer) => vegaEmbed(holder, spec, { actions: false, logLevel: ERRORS, ast: true, renderer });

function makeDrawn(figure) {
  const { charts, picker, caption } = JSON.parse(figure.querySelector("script").textContent);
  const box = figure.querySelector(".chart");
  const tabs = [...figure.querySelectorAll(".tabs button")];
  let chosen = 0, room = 0, drawing = Promise.resolve();

  const current = () => {
    const [title, spec, notes] = structuredClone(charts[chosen]);
    const picked = picker ? pick(figure, spec, picker) : { title, notes: [] };
    return { title: picked.title, spec, notes: [...picked.notes, ...notes] };
  };
  const draw = () => {
    room = box.clientWidth;
    figure.setAttribute("aria-busy", true);
    drawing = drawing.then(async (before) => {
      before?.finalize();
      const { title, spec, notes } = current();
      const many = spec.layer?.at(-1).data?.values.length > 1000;
      const holder = document.createElement("div");
      const drawn = await embed(holder, { ...fitted(spec, room), description: title }, many ? "canvas" : "svg");
      box.replaceChildren(holder);
      box.classList.add("drawn");
      figure.querySelector(".reading").textContent = notes.join(" ");
      figure.setAttribute("aria-busy", false);
      return drawn;
    });
  };

  tabs.forEach((tab, at) => tab.addEventListener("click", () => {
    tabs.forEach((each) => each.setAttribute("aria-pressed", each === tab));
    chosen = at;
    draw();
  }));
  figure.addEventListener("change", draw);
  figure.querySelector(".save").addEventListener("click", async (event) => {
    event.preventDefault();
    const { title, spec, notes } = current();
    const titled = { ...spec, config, title: { text: title, subtitle: [...caption, ...notes] } };
    const { view, finalize } = await embed(document.createElement("div"), titled, "svg");
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([await view.toSVG()], { type: "image/svg+xml" }));
    finalize();
    link.download = `${figure.closest("section").id || "chart"}.svg`;
    link.click();
  });
  new ResizeObserver(() => Math.abs(box.clientWidth - room) > 20 && draw()).observe(box);
}

for (const box of document.querySelectorAll(".table")) {
  makeSortable(box.querySelector("table"));
  const input = box.querySelector("input");
  if (input) makeFilterable(box, input);
}
// One chart at a time, so that the page can be read and scrolled meanwhile.
for (const figure of document.querySelectorAll("figure")) {
  await new Promise((resume) => setTimeout(resume));
  makeDrawn(figure);
}
