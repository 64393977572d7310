// Ties the parts together: an action changes the view, the address follows, and the page is drawn again.

const ADDRESS_DELAY_MS = 250; // Browsers limit how often a page may change its address.

let model = readModel(JSON.parse(byId("model").textContent));
let view;
let shown; // The scene.
let unknownNames = [];
// The node that the user last acted on, and the side of it that they opened.
let attention = {};
let renders = 0;
let addressTimer;

const camera = new Camera(byId("stage"), byId("canvas"), () => {
  clearTimeout(addressTimer);
  if (!unknownNames.length) addressTimer = setTimeout(writeAddress, ADDRESS_DELAY_MS, "replaceState");
});

// What the camera keeps in view.
function focusOf(scene) {
  const ids = (nodes) => nodes.map((node) => node.id);
  const groups = scene.opened.get(attention.side + attention.id);
  if (groups) return { centre: attention.id, around: ids(groups.slice(-ADDED_AT_ONCE).flat()) };
  const acted = scene.nodes.has(model.items.get(attention.id)) && attention.id;
  if (!scene.selected) return { centre: acted || (scene.partial && view.around) };
  const around = ids([...scene.nodes].filter((node) => scene.lit.has(node)));
  return { centre: acted || scene.selected.node.id, around, least: LEGIBLE_SCALE };
}

async function render(place) {
  const turn = ++renders;
  byId("stage").setAttribute("aria-busy", true);
  if (isPartial(model, view) && !model.items.has(view.around)) view.around = defaultCentre(model, view).id;
  const scene = sceneOf(model, view);
  camera.following ||= scene.onlyPath !== shown?.onlyPath;
  shown = scene;
  drawPanel(model, view, scene);
  drawBar(scene);
  document.title = scene.selected ? `${fullTitle(scene.selected)} · Lineage` : "Lineage";
  if (scene.nodes.size > 300) await announce("Laying out…");
  try {
    const drawing = await drawScene(scene, view);
    if (turn !== renders) return;
    byId("canvas").classList.toggle("tracing", Boolean(scene.selected));
    replaceContent(byId("canvas"), drawing.children);
    camera.show(drawing, focusOf(scene));
    if (place) camera.place = place;
    announce(scene.nodes.size ? "" : updatesUrl ? "Waiting for the first event…" : "The graph is empty.");
  } catch (error) {
    announce("This is too much to lay out. Close some datasets, or search for one node.");
    console.error(error);
  }
  byId("stage").setAttribute("aria-busy", false);
}

// Resolves once the browser has had its turn to paint the text.
function announce(text) {
  Object.assign(byId("empty"), { hidden: !text, textContent: text });
  return new Promise((resolve) => setTimeout(resolve, 30));
}

function openAddress() {
  const address = readAddress(model);
  clearTimeout(addressTimer);
  [view, unknownNames, attention, camera.following] = [address.view, address.unknown, {}, true];
  return render(address.place);
}

const theme = () =>
  document.documentElement.dataset.theme ??
  (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

// These leave the view as it is.
const COMMANDS = {
  "zoom-in": () => camera.zoom(1.25),
  "zoom-out": () => camera.zoom(0.8),
  fit: () => camera.fit(),
  search: () => byId("search").select(),
  help: () => byId("help").showModal(),
  close: () => document.querySelector("dialog[open]").close(),
  event: (place) => showEvent(model.items.get(view.selected).events[place]),
  text: showText,
  unfold: (name) => changeList(name, { all: true }),
  matches: (place) => listMatches(Number(place)),
  picture: () => shown.selected && savePicture(),
  theme: () => (document.documentElement.dataset.theme = theme() === "dark" ? "light" : "dark"),
};

async function act(action, target) {
  if (action in COMMANDS) return COMMANDS[action](target);
  const item = model.items.get(target);
  const opened = CHANGES[action](item);
  if (item || action === "all") attention = { id: item?.node.id, side: opened?.side };
  unknownNames = [];
  writeAddress("pushState");
  await render();
  if (action !== "visit") return;
  const row = [...byId("canvas").querySelectorAll("[data-port]")].find(
    (each) => each.dataset.port === target,
  );
  row?.focus({ preventScroll: true });
  if (row) camera.reveal(row);
}

addEventListener("click", ({ target }) => {
  const control = target.closest("[data-action]");
  if (control) act(control.dataset.action, control.dataset.target);
  else if (target === byId("stage")) act("clear");
});

addEventListener("popstate", openAddress);

await openAddress();
if (updatesUrl) follow();
