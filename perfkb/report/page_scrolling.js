// A number that an edge cuts would read as another number, so it shows as "…" until it is whole.

const CELL_PADDING = 3; // so many pixels of a cell may be out of view

// The side at which each column of numbers is cut, if it is.
function cutSides(scroller, headers) {
  const start = scroller.getBoundingClientRect().left + scroller.clientLeft;
  const end = start + scroller.clientWidth;
  let left = start;
  return headers.map((header) => {
    const box = header.getBoundingClientRect();
    if (header.matches(".pinned")) left = Math.max(start, box.right);
    // A column that can never be whole is better seen in parts than not at all.
    if (!header.matches(".number:not(.pinned)") || box.width > end - left) return "";
    if (box.left + CELL_PADDING < left && box.right > left) return "left";
    return box.right - CELL_PADDING > end && box.left < end ? "right" : "";
  });
}

function hideCutNumbers(scroller) {
  const table = scroller.querySelector("table");
  const headers = [...table.tHead.rows[0].cells];
  cutSides(scroller, headers).forEach((side, column) => {
    if (side === (headers[column].dataset.cut ?? "")) return;
    for (const row of table.rows) row.cells[column].dataset.cut = side;
  });
}

function makeScrollable(scroller) {
  const update = () => hideCutNumbers(scroller);
  scroller.addEventListener("scroll", update);
  const observer = new ResizeObserver(update);
  observer.observe(scroller);
  observer.observe(scroller.querySelector("table"));
}
