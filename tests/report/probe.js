// Opens every fold and every long table, and says what a reader could then not see.
(() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  for (const fold of all("details")) fold.open = true;
  for (const table of all(".shortened")) table.closest(".table").querySelector(".more").click();
  dispatchEvent(new Event("toggle"));
  const box = (node) => node.getBoundingClientRect();
  const leaves = (inner, outer) =>
    ["left", "top"].some((side) => box(inner)[side] < box(outer)[side] - 1) ||
    ["right", "bottom"].some((side) => box(inner)[side] > box(outer)[side] + 1);
  const texts = (nodes) => nodes.map((node) => node.textContent.trim());
  const root = document.documentElement;
  scrollTo(0, root.scrollHeight);
  return {
    overflow: root.scrollWidth - root.clientWidth,
    scrolling: all(".scroll").filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.firstChild.ariaLabel),
    hiddenCells: texts(all("tbody th, td").filter((cell) => cell.textContent.trim() && !box(cell).width)),
    clipped: texts(all("svg text").filter((text) => leaves(text, text.closest("svg")))),
    tinyCharts: all("figure").filter((figure) => box(figure.querySelector("svg")).width < 0.95 * figure.querySelector("svg").viewBox.baseVal.width).map((figure) => figure.id),
    linksOutOfReach: texts(all("nav a").filter((link) => box(link).top < 0 || box(link).bottom > 60)),
  };
})()
