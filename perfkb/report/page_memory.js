// What the page is given, and what it remembers for the browser's Back button.
// In all these scripts, names only ever reach the page as text.

const dataIn = (box) => JSON.parse(box.querySelector(":scope > script").textContent);
const settings = JSON.parse(document.getElementById("settings").textContent);

// Browsers put a field's text back without telling the page, so the fields opt out of that, and
// the page keeps its state in the history itself.
const memory = { ...history.state };

function remember(changes = {}) {
  Object.assign(memory, changes);
  try {
    history.replaceState(memory, "");
  } catch {
    // Some frames forbid it, and Safari limits how often. The page works without.
  }
}

addEventListener("hashchange", () => remember());

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
