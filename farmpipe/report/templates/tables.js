// Tables sort, shorten, and fit the screen. Without scripts they are whole, and scroll sideways.
const SHOWN_ROWS = 20, LONG_TABLE = 25;
const words = new Intl.Collator("en", { numeric: true });

// A click sorts up and the next one down. Cells without a number stay last either way.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = direction === 1 ? "ascending" : "descending";
  const cells = [...body.rows].map((row) => row.cells[heading.cellIndex]);
  const number = (cell) => parseFloat(cell.dataset.sort?.replace("inf", "Infinity"));
  const byNumber = (a, b) =>
    isNaN(number(a)) - isNaN(number(b)) || direction * (number(a) - number(b)) || 0;
  const byText = (a, b) => direction * words.compare(a.textContent, b.textContent);
  cells.sort(cells.some((cell) => "sort" in cell.dataset) ? byNumber : byText);
  body.append(...cells.map((cell) => cell.parentNode));
}

function button(text, action) {
  const made = Object.assign(document.createElement("button"), { type: "button", textContent: text });
  made.addEventListener("click", () => action(made));
  return made;
}

for (const heading of document.querySelectorAll("table.sortable thead th:not(:empty)")) {
  heading.replaceChildren(button(heading.textContent, () => sortBy(heading)));
}

for (const table of document.querySelectorAll("table")) {
  const rows = [...table.tBodies[0].rows], headings = table.tHead.rows[0].cells;
  for (const cell of table.querySelectorAll("td")) cell.dataset.heading = headings[cell.cellIndex].textContent;
  if (rows.length <= LONG_TABLE) continue;
  const all = `Show all ${rows.length} rows`;
  table.classList.add("shortened");
  const toggle = button(all, () => {
    toggle.textContent = table.classList.toggle("shortened") ? all : `Show ${SHOWN_ROWS} rows`;
    fitTables();
  });
  toggle.className = "more";
  table.parentNode.after(toggle);
}

// A table that is too wide first wraps its cells, and then becomes a card for each row.
function fitTables() {
  let tables = [...document.querySelectorAll("table:not(details:not([open]) *)")];
  for (const table of tables) table.classList.remove("tight", "cards");
  for (const layout of ["tight", "cards"]) {
    tables = tables.filter((table) => table.offsetWidth > table.parentNode.clientWidth);
    for (const table of tables) table.classList.add(layout);
  }
}

fitTables();
addEventListener("resize", fitTables);
addEventListener("toggle", fitTables, true);

addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  for (const detail of folded) detail.open = true;
  const refold = () => folded.forEach((detail) => (detail.open = false));
  addEventListener("afterprint", refold, { once: true });
});
