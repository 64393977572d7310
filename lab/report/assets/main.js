// The user's view, what changes it, and the live updates. The view holds ids only, so it outlives a model.

const DRAWN_WHOLE = 80; // A larger graph opens around one node.
const AROUND = 16;
const ADDED_AT_ONCE = 120;
const POLL_MS = 500;
const updatesUrl = document.body.dataset.updatesUrl;

let model = readModel(JSON.parse(byId("model").textContent));
const view = {
  selected: null,
  centre: null,
  open: new Set(),
  whole: new Set(),
  only: null,
  everything: false,
  indirect: false,
  marks: true,
  details: true,
  checks: false,
};
const camera = new Camera(byId("stage"), byId("canvas"));
let renders = 0;

const datasets = () =>
  model.nodes.filter((node) => node.columns.length && (!view.only || view.only.has(node.id)));
const allOpen = () => datasets().length > 0 && datasets().every((node) => view.open.has(node.id));

function lookAround(node) {
  view.only = new Set(surroundings(node, AROUND).map((each) => each.id));
  view.centre = node.id;
  camera.following = true;
}

function startingNode() {
  const weight = (node) =>
    1000 * (node.failures.length > 0 && !node.absent) + (node.kind === "dataset") * neighboursOf(node).length;
  return model.drawn.reduce((best, node) => (weight(node) > weight(best) ? node : best));
}

async function render() {
  const turn = ++renders;
  byId("stage").setAttribute("aria-busy", true);
  // A graph that grows past the limit while it is watched stays whole.
  if (model.drawn.length <= DRAWN_WHOLE)
    Object.assign(view, { only: null, everything: model.drawn.length > 0 });
  else if (!view.everything && !model.drawn.some((node) => view.only?.has(node.id)))
    lookAround(model.items.get(view.selected)?.node ?? startingNode());
  const scene = sceneOf(model, view);
  drawPanel(model, view, scene);
  drawBars(scene);
  if (scene.nodes.size > 300) await announce("Laying out…");
  try {
    const drawing = await drawScene(scene, view);
    if (turn !== renders) return;
    byId("canvas").classList.toggle("tracing", Boolean(scene.selected));
    replaceContent(byId("canvas"), drawing.children);
    camera.show(drawing, view.centre);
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

function drawBars(scene) {
  const failed = model.failures.length;
  Object.assign(byId("verdict"), {
    hidden: !model.checks.length && !model.notices.length,
    className: failed || model.notices.length ? "bad" : "good",
    textContent: failed
      ? `✗ Contract: ${failed} failed`
      : model.notices.length
        ? `! ${counted(model.notices.length, "problem")}`
        : model.checks.length
          ? "✓ Contract holds"
          : "",
  });
  for (const [action, pressed] of Object.entries({
    columns: allOpen(),
    indirect: view.indirect,
    details: view.details,
  })) {
    document.querySelector(`nav [data-action=${action}]`).setAttribute("aria-pressed", pressed);
  }
  const scope = byId("scope");
  const large = model.drawn.length > DRAWN_WHOLE;
  const share = `${scene.nodes.size.toLocaleString("en")} of ${counted(model.drawn.length, "node")}`;
  scope.hidden = !large && !scene.thinned;
  scope.firstElementChild.textContent = share + (scene.thinned ? "; column edges only on a lit path" : "");
  Object.assign(scope.lastElementChild, {
    hidden: !large,
    textContent: view.only ? "Show all" : "Show less",
  });
}

function select(item) {
  view.selected = item.id;
  view.centre = item.node.id;
  if (item.kind !== "column") return view.only?.add(item.id);
  view.indirect ||= item.allRows;
  const { upstream, downstream } = pathOf(item, view.indirect);
  const nearest = [upstream, downstream].flatMap((flows) => {
    const nodes = new Set(flows.flatMap((flow) => [flow.job, flow.source.node, flow.target.node]));
    return [...nodes].slice(0, ADDED_AT_ONCE / 2);
  });
  for (const node of [item.node, ...nearest]) {
    view.open.add(node.id);
    view.only?.add(node.id);
  }
}

function widen(node, side) {
  const hidden = node[side]
    .map((link) => (side === "before" ? link.source : link.target))
    .filter((each) => !view.only.has(each.id));
  for (const each of hidden.slice(0, ADDED_AT_ONCE)) {
    // A job alone says little, so the datasets beyond it come too.
    const further =
      each.kind === "job" ? each[side].slice(0, AROUND).flatMap((link) => [link.source, link.target]) : [];
    for (const added of [each, ...further]) view.only.add(added.id);
  }
  view.centre = node.id;
}

// These change the view, and are followed by a new drawing.
const CHANGES = {
  select: (item) => (view.selected === item.id ? (view.selected = null) : select(item)),
  visit(item) {
    if (view.only && !view.only.has(item.node.id)) lookAround(item.node);
    select(item);
    camera.following ||= camera.scale < LEGIBLE_SCALE;
  },
  toggle(node) {
    if (!view.open.delete(node.id)) view.open.add(node.id);
    else if (node.columns.some((column) => column.id === view.selected)) view.selected = null;
    view.centre = node.id;
  },
  whole: (node) => view.whole.add(node.id),
  before: (node) => widen(node, "before"),
  after: (node) => widen(node, "after"),
  columns() {
    view.open = new Set(allOpen() ? [] : datasets().map((node) => node.id));
    if (!view.open.size && model.items.get(view.selected)?.kind === "column") view.selected = null;
  },
  all() {
    Object.assign(view, { everything: Boolean(view.only), only: null, centre: null });
    camera.following = true;
  },
  indirect: () => (view.indirect = !view.indirect),
  marks: () => (view.marks = !view.marks),
  details: () => (view.details = !view.details),
  clear: () => (view.selected = null),
  checks: () =>
    Object.assign(view, { checks: Boolean(view.selected) || !view.checks, selected: null, details: true }),
};

const COMMANDS = {
  "zoom-in": () => camera.zoom(1.25),
  "zoom-out": () => camera.zoom(0.8),
  fit: () => camera.fit(),
  search: () => byId("search").select(),
  help: () => byId("help").showModal(),
  close: () => document.querySelector("dialog[open]").close(),
  event: (place) => showEvent(model.items.get(view.selected).events[place]),
  theme() {
    const root = document.documentElement.dataset;
    root.theme = (root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches)
      ? "light"
      : "dark";
  },
};

async function act(action, target) {
  if (action in COMMANDS) return COMMANDS[action](target);
  CHANGES[action](model.items.get(target));
  await render();
  if (action !== "visit") return;
  const shown = [...byId("canvas").querySelectorAll("[data-port]")].find(
    (row) => row.dataset.port === target,
  );
  shown?.focus({ preventScroll: true });
  if (shown) camera.reveal(shown);
}

addEventListener("click", ({ target }) => {
  const control = target.closest("[data-action]");
  if (control) act(control.dataset.action, control.dataset.target);
  else if (target === byId("stage")) act("clear");
});

// Keyboard

const KEYS = {
  "/": "search",
  "+": "zoom-in",
  "=": "zoom-in",
  "-": "zoom-out",
  0: "fit",
  "?": "help",
  escape: "clear",
  c: "columns",
  i: "indirect",
  d: "details",
  t: "theme",
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function moveFocus([dx, dy]) {
  const stops = [...byId("canvas").querySelectorAll("button:not(.beyond)")];
  const here = document.activeElement;
  if (!stops.includes(here))
    return stops[0]?.focus({ preventScroll: true }) ?? (stops[0] && camera.reveal(stops[0]));
  const from = here.getBoundingClientRect();
  const costs = stops.map((stop) => {
    const to = stop.getBoundingClientRect();
    const ahead = dx
      ? dx > 0
        ? to.left - from.right
        : from.left - to.right
      : dy > 0
        ? to.top - from.bottom
        : from.top - to.bottom;
    const aside = dx
      ? to.top + to.bottom - from.top - from.bottom
      : to.left + to.right - from.left - from.right;
    return stop === here || ahead < -1 ? Infinity : ahead + Math.abs(aside) * (dx ? 0.25 : 2);
  });
  const least = costs.reduce((a, b) => Math.min(a, b));
  if (least === Infinity) return;
  stops[costs.indexOf(least)].focus({ preventScroll: true });
  camera.reveal(document.activeElement);
}

addEventListener("keydown", (event) => {
  if (
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    event.target === byId("search") ||
    document.querySelector("dialog[open]")
  )
    return;
  const [arrow, action] = [ARROWS[event.key], KEYS[event.key.toLowerCase()]];
  if (arrow && byId("panel").contains(event.target)) return;
  if (arrow || action) event.preventDefault();
  if (action) act(action);
  else if (arrow && event.shiftKey) camera.pan(-80 * arrow[0], -80 * arrow[1]);
  else if (arrow) moveFocus(arrow);
});
addEventListener(
  "keyup",
  ({ key, target }) => key === "Tab" && byId("canvas").contains(target) && camera.reveal(target),
);

// Search

let matches = [];

function listMatches(query, chosen = 0) {
  matches = search(model, query, 12);
  const options = matches.map((item, place) =>
    html(
      "li",
      {
        id: `match-${place}`,
        role: "option",
        "aria-selected": place === chosen,
        "data-action": "visit",
        "data-target": item.id,
      },
      html("span", {}, fullTitle(item)),
      html("small", {}, `${item.kind} in ${item.node.namespace}`),
    ),
  );
  byId("matches").replaceChildren(
    ...(options.length ? options : [html("li", { class: "quiet" }, "Nothing matches.")]),
  );
  byId("matches").hidden = !query.trim();
  fill(
    byId("search"),
    {
      "aria-expanded": options.length > 0,
      "aria-activedescendant": `match-${chosen}`,
      "data-chosen": chosen,
    },
    [],
  );
}

for (const type of ["input", "focus"])
  byId("search").addEventListener(type, ({ target }) => listMatches(target.value));
byId("search").addEventListener("blur", () => listMatches(""));
// Otherwise the field loses the focus, and the list is gone, before the click arrives.
byId("matches").addEventListener("mousedown", (event) => event.preventDefault());
byId("search").addEventListener("keydown", (event) => {
  const { key, target } = event;
  const chosen = Number(target.dataset.chosen);
  const step = ARROWS[key]?.[1];
  if (step && matches.length) listMatches(target.value, (chosen + step + matches.length) % matches.length);
  else if (key === "Enter" && matches.length && !event.isComposing) act("visit", matches[chosen].id);
  else if (key === "Escape") target.blur();
  else return;
  event.preventDefault();
});

// Live updates

async function follow(etag = "") {
  let connected = false;
  try {
    const response = await fetch(updatesUrl, {
      headers: { "If-None-Match": etag },
      signal: AbortSignal.timeout(30_000),
    });
    connected = response.ok || response.status === 304;
    if (response.ok) {
      model = readModel(await response.json());
      etag = response.headers.get("ETag");
      await render();
    }
  } catch {
    // The lab is down, or restarting. The last graph stays, and the bar says so.
  }
  const status = connected ? "● Live" : "○ Not connected";
  if (byId("connection").textContent !== status)
    Object.assign(byId("connection"), { textContent: status, className: connected ? "good" : "bad" });
  setTimeout(follow, POLL_MS, etag);
}

await render();
if (updatesUrl) follow();
