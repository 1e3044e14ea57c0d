// The one choice of algorithms that holds for the whole page. Each is its place in `algorithms`.

const { algorithms } = settings;
const MOST_CHOSEN = 8;
const SHORT_HASH = /[0-9a-f]{6,}(?=(-dirty)?$)/;
const FULL_HASH = /^[0-9a-f]{7,64}$/;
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
  pinned = pinned.filter((other) => other !== algorithm);
  filtered = filtered.filter((other) => other !== algorithm);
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

// Whether one of its names has the text in it, or ends in a short form of that hash.
function answersTo(algorithm, text) {
  const known = [algorithms[algorithm], ...settings.aliases[algorithm]];
  return known.map((name) => name.toLowerCase()).some((name) => {
    const hash = name.match(SHORT_HASH)?.[0];
    return name.includes(text) || (hash && FULL_HASH.test(text) && text.startsWith(hash));
  });
}

function search(typed) {
  const text = typed.trim().toLowerCase();
  const matches = [...algorithms.keys()].filter((algorithm) => answersTo(algorithm, text));
  const exact = matches.find((algorithm) => algorithms[algorithm] === typed)
    ?? matches.find((algorithm) => isCalled(algorithm, text));
  return exact === undefined ? matches : [exact];
}

// The answer shows right below the field, until the reader types on, leaves it or presses Escape.
function makeChooser(box) {
  const input = box.querySelector("input");
  const answer = box.querySelector("output");
  const standings = document.querySelector(".standings");
  box.querySelector("datalist").append(...algorithms.map((name) => new Option(name, name)));
  const take = () => {
    if (!input.value.trim()) return;
    const found = search(input.value);
    if (!found.length || found.length > MOST_CHOSEN) {
      answer.replaceChildren(element("div", {}, `${found.length || "No"} names match.`));
      return;
    }
    input.value = "";
    choose([...chosen(), ...found]);
    if (standings) answer.replaceChildren(...cardsOf(found, dataIn(standings)));
    // Further down the screen, the answer could lie beyond its edge or behind a phone's keyboard.
    scrollBy(0, box.parentElement.getBoundingClientRect().top);
  };
  const dismiss = () => answer.replaceChildren();
  input.addEventListener("change", take);
  input.addEventListener("input", dismiss);
  input.addEventListener("blur", dismiss);
  input.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") take();
    if (key === "Escape") dismiss();
  });
  // A press on the answer, as to scroll it, does not take the focus from the field.
  answer.addEventListener("mousedown", (event) => event.preventDefault());

  const chip = (algorithm) => {
    const name = element("span", {}, settings.shortNames[algorithm]);
    const button = element("button", { type: "button", title: "Remove" }, name);
    button.addEventListener("click", () => unchoose(algorithm));
    return coloured(button, algorithm);
  };
  onChoice(() => box.querySelector(".chips").replaceChildren(...chosen().map(chip)));
}

function cardsOf(wanted, sentences) {
  return wanted.filter((algorithm) => sentences[algorithm].length).map((algorithm) => {
    const lines = sentences[algorithm].map((sentence) => element("p", {}, sentence));
    const name = element("b", { title: algorithms[algorithm] }, settings.shortNames[algorithm]);
    return coloured(element("div", { className: "card" }, name, ...lines), algorithm);
  });
}

// Shows a section's sentences about each chosen algorithm.
function makeStandings(box) {
  const cards = box.appendChild(element("div"));
  const sentences = dataIn(box);
  onChoice(() => cards.replaceChildren(...cardsOf(chosen(), sentences)));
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
