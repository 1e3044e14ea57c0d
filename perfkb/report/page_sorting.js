// Sorts and filters tables.

const natural = new Intl.Collator("en", { numeric: true });

// Cells are { text, number }. Either way, numbers come before words, and empty cells come last.
function compareCells(a, b, sign) {
  const isWord = Number.isNaN(a.number);
  return !a.text - !b.text
    || isWord - Number.isNaN(b.number)
    || sign * (isWord ? natural.compare(a.text, b.text) : a.number - b.number);
}

// Calls `sort` with the column that was clicked, and with 1 for ascending or -1.
function onSort(table, sort) {
  table.tHead.addEventListener("click", (event) => {
    const header = event.target.closest("th");
    if (!header) return;
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const cell of header.parentElement.cells) cell.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    sort(header.cellIndex, sign);
  });
}

// Calls `filter` with a test for a row's text in lower case, now and whenever the words change.
function onFilter(input, filter) {
  const key = `filter ${[...document.querySelectorAll("[type=search]")].indexOf(input)}`;
  const apply = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    filter((text) => words.every((word) => text.includes(word)));
  };
  input.value = memory[key] ?? "";
  input.addEventListener("input", () => {
    remember({ [key]: input.value });
    apply();
  });
  apply();
}

function makeSortable(table) {
  onSort(table, (column, sign) => {
    const keyed = [...table.tBodies[0].rows].map((row) => {
      const cell = row.cells[column];
      const number = parseFloat(cell.dataset.value?.replace("inf", "Infinity"));
      return { row, text: cell.textContent, number };
    });
    keyed.sort((a, b) => compareCells(a, b, sign));
    table.tBodies[0].append(...keyed.map(({ row }) => row));
  });
}

function makeFilterable(box, input) {
  const rows = [...box.querySelectorAll("tbody tr")];
  const textOf = (cell) => `${cell.textContent}\n${cell.title}`.toLowerCase();
  const texts = rows.map((row) => [...row.cells].map(textOf).join("\n"));
  onFilter(input, (matches) => {
    rows.forEach((row, at) => { row.hidden = !matches(texts[at]); });
    const shown = rows.filter((row) => !row.hidden);
    const share = shown.length < rows.length ? `${shown.length} of ` : "";
    box.querySelector("output").value = `${share}${rows.length} rows`;
    if (!box.matches(".ranking")) return;
    const named = shown.filter((row) => row.dataset.algorithm);
    chooseByFilter(input.value, named.map((row) => Number(row.dataset.algorithm)));
  });
}
