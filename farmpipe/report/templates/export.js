// The buttons that copy and download. A table gives the text of its file, not its rounded cells.
const PNG_DPI = 600, POINTS_AN_INCH = 72;
// A canvas states no resolution. This pHYs chunk gives 600 dpi, and goes after the header's 33 bytes.
const PNG_HEADER = 33, PNG_RESOLUTION = new Uint8Array([0, 0, 0, 9, 112, 72, 89, 115, 0, 0, 92, 70, 0, 0, 92, 70, 1, 20, 148, 67, 65]);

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
  const png = await new Promise((resolve) => canvas.toBlob(resolve));
  const parts = [png.slice(0, PNG_HEADER), PNG_RESOLUTION, png.slice(PNG_HEADER)];
  return new Blob(parts, { type: "image/png" });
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
