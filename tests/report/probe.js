// Runs beside the report, which is in a frame of the width under test, and writes down what it saw.
function probe(page) {
  const all = (selector) => [...page.document.querySelectorAll(selector)];
  const table = page.document.querySelector("#answer table");
  const sorted = (column) => {
    table.tHead.rows[0].cells[column].querySelector("button").click();
    return [...table.tBodies[0].rows].map((row) => row.cells[column].textContent.trim());
  };
  const clipped = (text) => {
    const [inner, outer] = [text, text.closest("svg")].map((node) => node.getBoundingClientRect());
    return ["left", "top"].some((side) => inner[side] < outer[side] - 1) ||
      ["right", "bottom"].some((side) => inner[side] > outer[side] + 1);
  };
  const seen = {
    answerHeight: page.document.querySelector("header").getBoundingClientRect().bottom,
    figureHeights: all("figure svg").map((svg) => svg.getBoundingClientRect().height),
    clipped: all("svg text").filter(clipped).map((text) => text.textContent),
    requests: page.performance.getEntriesByType("resource").map((entry) => entry.name),
    injected: "hit" in page,
    names: sorted(0),
    ascending: sorted(4),
    descending: sorted(4),
  };
  page.dispatchEvent(new Event("beforeprint"));
  seen.foldedInPrint = all("details:not([open])").length;
  const root = page.document.documentElement;
  seen.overflow = root.scrollWidth - root.clientWidth;
  document.body.textContent = JSON.stringify(seen);
}
