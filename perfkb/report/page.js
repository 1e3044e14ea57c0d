// Brings the page to life.

const all = (selector) => document.querySelectorAll(selector);

announceChoice();
all("#bar").forEach(trackHeight);
all("#choice").forEach(makeChooser);
all(".standings").forEach(makeStandings);
for (const tabs of all("section > .tabs")) {
  const parts = tabs.parentElement.querySelectorAll(".part");
  const showOnly = (shown) => parts.forEach((part, at) => { part.hidden = at !== shown; });
  onTab(tabs, showOnly);
  showOnly(0);
}
for (const box of all(".table")) {
  const [table, input] = [box.querySelector("table"), box.querySelector("input")];
  makeSortable(table);
  followWithRows(table);
  followWithColumns(table);
  if (input) makeFilterable(box, input);
}
all(".scroll").forEach(makeScrollable);
all("figure").forEach(makeDrawn);
