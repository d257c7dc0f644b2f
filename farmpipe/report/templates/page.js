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

for (const heading of document.querySelectorAll("table.sortable thead th:not(:empty)")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => sortBy(heading));
}

addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  for (const detail of folded) detail.open = true;
  const refold = () => folded.forEach((detail) => (detail.open = false));
  addEventListener("afterprint", refold, { once: true });
});
