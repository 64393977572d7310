// Saves the lit path as a PNG. The browser paints the page's own boxes, so the picture looks as the page does.

const PICTURE_MARGIN_PX = 24;
const CAPTION_PX = 44;
// Browsers refuse a larger canvas.
const [MOST_SIDE_PX, MOST_PIXELS] = [16_000, 16_000_000];

async function savePicture() {
  const plain = { ...view, open: new Set() };
  const scene = sceneOf(model, plain, true);
  scene.edges = scene.edges.filter((edge) => edge.lit);
  const drawing = await drawScene(scene, plain);
  const title = pathTitle(scene);
  const width = Math.ceil(Math.max(drawing.width, 11 * title.length)) + 2 * PICTURE_MARGIN_PX;
  const height = Math.ceil(drawing.height) + CAPTION_PX + 2 * PICTURE_MARGIN_PX;
  const body = html(
    "body",
    { style: `display: block; height: ${height}px; padding: ${PICTURE_MARGIN_PX}px` },
    html("h2", { style: `height: ${CAPTION_PX}px; margin: 0` }, title),
    html("div", { id: "canvas" }, drawing.children),
  );
  const source = svg(
    "svg",
    { width, height, "data-theme": theme() },
    document.querySelector("style").cloneNode(true),
    svg("foreignObject", { width, height }, body),
  );
  // XML has no way to write these characters.
  const xml = new XMLSerializer()
    .serializeToString(source)
    .toWellFormed()
    .replace(/[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g, "\ufffd");
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(xml)}` });
  await image.decode();
  const scale = Math.min(
    2,
    MOST_SIDE_PX / Math.max(width, height),
    Math.sqrt(MOST_PIXELS / (width * height)),
  );
  const canvas = html("canvas", { width: Math.floor(width * scale), height: Math.floor(height * scale) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  const name = fullTitle(scene.selected)
    .replace(/[^\p{L}\p{N}._-]+/gu, "_")
    .slice(-100);
  html("a", { href: canvas.toDataURL(), download: `lineage-${name}.png` }).click();
}

const pathTitle = ({ selected, isAnswer }) =>
  `${!isAnswer ? "The path" : model.answer.side === "upstream" ? "Upstream" : "Downstream"} of ${fullTitle(selected)}`;
