// Keeps in view what the reader needs while the page and its tables scroll.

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

// A number that an edge cuts would read as another number, so it shows as "…" until it is whole.
function hideCutNumbers(scroller) {
  const table = scroller.querySelector("table");
  const headers = [...table.tHead.rows[0].cells];
  cutSides(scroller, headers).forEach((side, column) => {
    if (side === (headers[column].dataset.cut ?? "")) return;
    for (const row of table.rows) row.cells[column].dataset.cut = side;
  });
}

// Phones have no scroll bars, so a shadow and a line say on which sides a table goes on.
function showWhatIsHidden(scroller) {
  const { scrollWidth, scrollLeft, clientWidth, scrollHeight, scrollTop, clientHeight } = scroller;
  const frame = scroller.parentElement;
  frame.classList.toggle("more-right", scrollWidth - scrollLeft - clientWidth > CELL_PADDING);
  frame.classList.toggle("more-below", scrollHeight - scrollTop - clientHeight > CELL_PADDING);
  const hidden = [];
  if (scrollWidth - clientWidth > CELL_PADDING) hidden.push("columns \u2192");
  if (scrollHeight - clientHeight > CELL_PADDING) hidden.push("rows \u2193");
  const hint = hidden.length ? `Scroll for more ${hidden.join(" and ")}` : "";
  frame.nextElementSibling.textContent = hint;
  scroller.style.setProperty("--head", `${scroller.querySelector("thead").offsetHeight}px`);
}

function makeScrollable(scroller) {
  const update = () => {
    hideCutNumbers(scroller);
    showWhatIsHidden(scroller);
  };
  scroller.addEventListener("scroll", update);
  const observer = new ResizeObserver(update);
  observer.observe(scroller);
  observer.observe(scroller.querySelector("table"));
}

// The bar grows with the choice. The style sheet keeps the focus and the headings below it.
function trackHeight(bar) {
  const { style } = document.documentElement;
  new ResizeObserver(() => style.setProperty("--bar", `${bar.offsetHeight}px`)).observe(bar);
}
