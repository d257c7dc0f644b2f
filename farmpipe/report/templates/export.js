// Results leave the page. A table's text is that of its file, and not what its cells show.
const PNG_DPI = 600, POINTS_AN_INCH = 72;

async function copy(text, pressed) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page from a plain web server, or in a frame, has only the older interface.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    addEventListener("copy", fill);
    const copied = document.execCommand("copy");
    removeEventListener("copy", fill);
    if (!copied) return void (pressed.textContent = "Not allowed");
  }
  pressed.textContent = "Copied";
  setTimeout(() => (pressed.textContent = "Copy"), 1500);
}

function save(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

const asSvg = (chart) => new XMLSerializer().serializeToString(chart);

async function asPng(chart) {
  const image = new Image(), canvas = document.createElement("canvas");
  image.src = `data:image/svg+xml,${encodeURIComponent(asSvg(chart))}`;
  await image.decode();
  for (const side of ["width", "height"]) {
    canvas[side] = Math.round((chart.viewBox.baseVal[side] * PNG_DPI) / POINTS_AN_INCH);
  }
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

function offer(block, ...buttons) {
  const tools = Object.assign(document.createElement("span"), { className: "tools" });
  tools.append(...buttons);
  block.querySelector(".title").append(tools);
}

for (const block of document.querySelectorAll("[data-text]")) {
  const { name, text } = block.dataset;
  const file = () => save(new Blob([text], { type: "text/tab-separated-values" }), `${name}.tsv`);
  offer(block, button("Copy", (pressed) => copy(text, pressed)), ...(name ? [button("Download", file)] : []));
}

for (const figure of document.querySelectorAll("figure")) {
  const chart = figure.querySelector("svg"), { name } = figure.dataset;
  offer(
    figure,
    button("SVG", () => save(new Blob([asSvg(chart)], { type: "image/svg+xml" }), `${name}.svg`)),
    button("PNG", async () => save(await asPng(chart), `${name}.png`)),
  );
}
