// Draws the figures, again whenever the room or the choice changes, and saves them.

const ERRORS = 1; // Vega's log level
const MANY_POINTS = 1000; // more are drawn on a canvas
const LEAST_RESIZE = 20; // pixels
const LONGEST_FILE_NAME = 120;

function embed(holder, spec, renderer, tooltip = true) {
  const options = { actions: false, logLevel: ERRORS, ast: true, renderer, tooltip };
  // Left to guess, it would take a chart of panels for plain Vega, and draw nothing.
  return vegaEmbed(holder, spec, { ...options, mode: "vega-lite" });
}

// Calls `show` with the place of the tab that was pressed.
function onTab(tabs, show) {
  const buttons = [...tabs.children];
  buttons.forEach((button, at) => button.addEventListener("click", () => {
    buttons.forEach((tab) => tab.setAttribute("aria-pressed", tab === button));
    show(at);
  }));
}

function fileName(title) {
  const words = [...new Set([document.title, title])].join(" ");
  const name = words.toLowerCase().replace(/[^\p{L}\p{N}+]+/gu, "-").replace(/^-|-$/g, "");
  return `${name.slice(0, LONGEST_FILE_NAME)}.svg`;
}

async function save({ title, spec, notes }, caption) {
  const heading = { text: title, subtitle: [...caption, ...notes] };
  const titled = { ...spec, config: settings.config, title: heading };
  const { view, finalize } = await embed(element("div"), titled, "svg");
  const picture = new Blob([await view.toSVG()], { type: "image/svg+xml" });
  finalize();
  element("a", { href: URL.createObjectURL(picture), download: fileName(title) }).click();
}

// Returns what must be finalized before the figure is drawn again.
async function show(figure, { title, spec, notes, query }, room) {
  const box = figure.querySelector(".chart");
  const hasCurves = namesIn(layersOf(spec, "line")).length > 0;
  const points = rowsOf(layersOf(spec, "point")).flatMap((row) => row.x);
  const isDense = !hasCurves && points.length > MANY_POINTS;
  const holder = element("div");
  const sized = { ...fitted(spec, room), description: title };
  const drawn = await embed(holder, sized, isDense ? "canvas" : "svg", !hasCurves);
  box.replaceChildren(holder);
  box.classList.add("drawn");
  if (hasCurves) makeCurvesNamed(holder, spec, drawn.view);
  // A menu has only the short form of a long title.
  const isShortened = figure.querySelector("option:checked")?.text.includes("\u2026");
  const sentences = isShortened ? [`${title}.`, ...notes] : notes;
  figure.querySelector(".reading").textContent = sentences.join(" ");
  if (query) figure.parentElement.querySelector(".query code").textContent = query;
  return drawn;
}

function makeDrawn(figure) {
  const { charts, picker, caption } = dataIn(figure);
  const box = figure.querySelector(".chart");
  let [shown, marked, room, requests] = [0, null, 0, 0];
  let drawing = Promise.resolve();

  const current = () => {
    const chart = structuredClone(charts[shown]);
    if (picker) return withPair(chart, picker, marked);
    highlight(chart.spec);
    return chart;
  };
  // Of several requests that wait, only the last is drawn.
  const draw = () => {
    const request = ++requests;
    room = box.clientWidth;
    figure.setAttribute("aria-busy", true);
    drawing = drawing.then(async (before) => {
      await new Promise((resume) => setTimeout(resume));
      if (request < requests) return before;
      before?.finalize();
      const drawn = await show(figure, current(), room);
      figure.setAttribute("aria-busy", request < requests);
      return drawn;
    });
  };
  const turnTo = (at) => {
    shown = at;
    draw();
  };

  if (picker) {
    makePairMenus(figure, picker);
    makeInstanceList(figure.querySelector(".instances"), picker, (at) => {
      marked = at;
      draw();
    });
  } else {
    const [tabs, menu] = [figure.querySelector(".tabs"), figure.querySelector("select")];
    if (tabs) onTab(tabs, turnTo);
    menu?.addEventListener("change", () => turnTo(Number(menu.value)));
  }
  if (picker || charts.some((chart) => followsChoice(chart.spec))) onChoice(draw);
  else draw();
  figure.querySelector(".save").addEventListener("click", (event) => {
    event.preventDefault();
    save(current(), caption);
  });
  new ResizeObserver(() => Math.abs(box.clientWidth - room) > LEAST_RESIZE && draw()).observe(box);
}
