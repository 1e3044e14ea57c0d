// The one choice of algorithms that holds for the whole page. Each is its place in `algorithms`.

const { algorithms } = settings;
const MOST_CHOSEN = 8;
const choiceListeners = [];
let pinned = (memory.pinned ?? []).filter((name) => algorithms.includes(name))
  .map((name) => algorithms.indexOf(name));
let filtered = []; // those that the ranking's filter leaves, for as long as it does
let slots = new Map();

const chosen = () => [...slots.keys()];
const colourOf = (algorithm) => settings.colours[slots.get(algorithm)];
const shapeOf = (algorithm) => settings.shapes[slots.get(algorithm) % settings.shapes.length];

function onChoice(listener) {
  choiceListeners.push(listener);
  listener();
}

// An algorithm keeps its slot, and so its colour, for as long as it is chosen.
function announceChoice() {
  const now = [...new Set([...pinned, ...filtered])].slice(0, MOST_CHOSEN);
  const taken = now.map((algorithm) => slots.get(algorithm));
  const free = [...Array(MOST_CHOSEN).keys()].filter((slot) => !taken.includes(slot));
  slots = new Map(now.map((algorithm) => [algorithm, slots.get(algorithm) ?? free.shift()]));
  remember({ pinned: pinned.map((algorithm) => algorithms[algorithm]) });
  choiceListeners.forEach((listener) => listener());
}

function choose(wanted) {
  pinned = [...new Set(wanted)].slice(-MOST_CHOSEN);
  filtered = [];
  announceChoice();
}

function unchoose(algorithm) {
  pinned = pinned.filter((each) => each !== algorithm);
  filtered = filtered.filter((each) => each !== algorithm);
  announceChoice();
}

function toggle(algorithm) {
  if (pinned.includes(algorithm)) unchoose(algorithm);
  else choose([...pinned, algorithm]);
}

const isCalled = (algorithm, text) =>
  algorithms[algorithm].toLowerCase() === text.trim().toLowerCase();

// Many matches are no choice yet, unless one has just that name.
function chooseByFilter(text, matches) {
  const exact = matches.filter((algorithm) => isCalled(algorithm, text));
  const areFew = text.trim() && matches.length <= MOST_CHOSEN;
  const now = exact.length || !areFew ? exact : matches;
  if (String(now) === String(filtered)) return;
  filtered = now;
  announceChoice();
}

function coloured(made, algorithm) {
  made.style.setProperty("--chosen", colourOf(algorithm));
  return made;
}

function makeChooser(box) {
  const input = box.querySelector("input");
  const message = box.querySelector("output");
  box.querySelector("datalist").append(...algorithms.map((name) => new Option(name, name)));
  const take = () => {
    const text = input.value.trim().toLowerCase();
    if (!text) return;
    const matches = [...algorithms.keys()]
      .filter((each) => algorithms[each].toLowerCase().includes(text));
    const exact = matches.find((each) => algorithms[each] === input.value)
      ?? matches.find((each) => isCalled(each, text));
    const found = exact === undefined ? matches : [exact];
    if (!found.length || found.length > MOST_CHOSEN) {
      message.value = `${found.length || "No"} names match.`;
      return;
    }
    input.value = "";
    choose([...chosen(), ...found]);
  };
  input.addEventListener("change", take);
  input.addEventListener("keydown", (event) => event.key === "Enter" && take());
  input.addEventListener("input", () => { message.value = ""; });

  const chip = (algorithm) => {
    const button = element("button", { type: "button", title: "Remove" }, algorithms[algorithm]);
    button.addEventListener("click", () => unchoose(algorithm));
    return coloured(button, algorithm);
  };
  onChoice(() => box.querySelector(".chips").replaceChildren(...chosen().map(chip)));
}

// Shows a section's sentences about each chosen algorithm.
function makeStandings(box) {
  const sentences = dataIn(box);
  const card = (algorithm) => {
    const lines = sentences[algorithm].map((sentence) => element("p", {}, sentence));
    const name = element("b", {}, algorithms[algorithm]);
    return coloured(element("div", {}, name, ...lines), algorithm);
  };
  const isTold = (algorithm) => sentences[algorithm].length;
  onChoice(() => box.replaceChildren(...chosen().filter(isTold).map(card)));
}

function markIfChosen(marked, algorithm) {
  marked.classList.toggle("chosen", slots.has(algorithm));
  if (slots.has(algorithm)) coloured(marked, algorithm);
}

function followWithRows(table) {
  for (const row of table.querySelectorAll("tr[data-algorithm]")) {
    const algorithm = Number(row.dataset.algorithm);
    const button = row.querySelector("button");
    button?.addEventListener("click", () => toggle(algorithm));
    onChoice(() => {
      markIfChosen(row, algorithm);
      button?.setAttribute("aria-pressed", pinned.includes(algorithm));
    });
  }
  onChoice(() => reveal(table.querySelector(`tr[data-algorithm="${chosen().at(-1)}"]`)));
}

// Scrolls the row's table, but not the page.
function reveal(row) {
  if (!row?.offsetHeight) return;
  const scroller = row.closest(".scroll");
  const top = row.offsetTop - row.closest("table").tHead.offsetHeight;
  const bottom = row.offsetTop + row.offsetHeight - scroller.clientHeight;
  if (scroller.scrollTop > top || scroller.scrollTop < bottom) {
    scroller.scrollTop = (top + bottom) / 2;
  }
}

// The columns of the chosen come first, next to the names of the rows.
function followWithColumns(table) {
  const lines = [...table.rows].map((row) => [...row.cells]);
  const [headers] = lines;
  const start = headers.findIndex((header) => header.dataset.algorithm);
  if (start < 0) return;
  const columnOf = (algorithm) =>
    headers.findIndex((header) => header.dataset.algorithm === String(algorithm));
  let moved = [];
  onChoice(() => {
    const wanted = chosen().map(columnOf).filter((column) => column >= 0);
    for (const cells of lines) {
      for (const column of moved) cells[column - 1].after(cells[column]);
      cells[start - 1].after(...wanted.map((column) => cells[column]));
      for (const column of [...moved, ...wanted]) {
        markIfChosen(cells[column], Number(headers[column].dataset.algorithm));
      }
    }
    moved = wanted.sort((a, b) => a - b);
    table.parentElement.scrollLeft = 0;
    table.parentElement.dispatchEvent(new Event("scroll"));
  });
}
