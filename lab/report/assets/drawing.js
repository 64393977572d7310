// Draws a scene. Nodes are HTML, which the browser wraps and measures; ELK places them and routes the edges.

const STATE_SIGNS = { RUNNING: "►", COMPLETED: "✓", FAILED: "✗", ABORTED: "■", UNKNOWN: "?" };
const ARROW_PX = 8;
const elk = new ELK();
let lastLayout = {};

const stateOf = (job) =>
  html("small", { class: ["state", job.state] }, `${STATE_SIGNS[job.state]} ${job.state}`);
const PRIVACY_TAGS = ["leak", "leak?", "private", "private?"];
const tagOf = (tag) =>
  tag && html("span", { class: ["tag", tag.replace("?", ""), tag.endsWith("?") && "maybe"] }, tag);

function titleOf(node, view, scene) {
  const tags = view.open.has(node.id) ? [] : node.columns.map((column) => column.tag);
  const about = [node.engine, node.capture].filter(Boolean).map((words) => words.replaceAll(" ", "\u00a0"));
  return button(
    "select",
    node.id,
    { class: "title", "data-port": node.id, "aria-pressed": scene.selected === node },
    html("strong", {}, breakable(node.title)),
    (node.kind === "dataset" || node.hasNamesake) && html("small", {}, breakable(node.namespace)),
    about.length > 0 && html("small", {}, about.join("\u00a0· ")),
    node.kind === "job" && !node.absent && stateOf(node),
    node.kind === "job" && node.gaps.length > 0 && html("span", { class: "tag unknown" }, "unknown hop"),
    tagOf(PRIVACY_TAGS.find((tag) => tags.includes(tag))),
  );
}

function columnRows(node, view, scene) {
  const total = node.columns.filter((column) => !column.allRows).length;
  if (!total) return [];
  const open = view.open.has(node.id);
  const shown = scene.rows.get(node);
  const hidden = total - shown.filter((column) => !column.allRows).length;
  const toggle = {
    class: "row toggle",
    "aria-expanded": open,
    "aria-label": `${counted(total, "column")} of ${node.title}`,
  };
  return [
    button("toggle", node.id, toggle, `${open ? "▾" : "▸"} ${counted(total, "column")}`),
    shown.map((column) =>
      button(
        "select",
        column.id,
        {
          class: ["row column", scene.lit.has(column) && "lit"],
          title: `${fullTitle(column)} ${column.type}`.trim(),
          "data-port": column.id,
          "aria-pressed": scene.selected === column,
        },
        html("span", {}, column.title),
        tagOf(column.tag || (column.gapsIn.length > 0 && "unknown")),
      ),
    ),
    open && hidden > 0 && button("whole", node.id, { class: "row more" }, `… ${hidden} more`),
  ];
}

const laneRow = (lane) =>
  html(
    "div",
    { class: ["row", lane.lit && "lit"], title: `to ${fullTitle(lane.target)}`, "data-port": lane.id },
    lane.title,
  );

function beyond(node, side, view, scene) {
  const hidden = node[side].filter(
    (link) => !scene.nodes.has(link.source) || !scene.nodes.has(link.target),
  ).length;
  const label = `Show ${hidden} more ${side} ${node.title}`;
  return (
    view.only &&
    hidden > 0 &&
    button(side, node.id, { class: ["beyond", side], title: label, "aria-label": label }, `+${hidden}`)
  );
}

function nodeElement(node, view, scene) {
  const failing = view.marks && node.failures.length > 0;
  const looks = [
    failing && "failing",
    node.absent && "absent",
    scene.lit.has(node) && "lit",
    scene.selected === node && "selected",
  ];
  const failure = node.absent ? "✗ missing" : `✗ ${counted(node.failures.length, "failure")}`;
  return html(
    "div",
    {
      class: ["node", node.kind, ...looks],
      role: "group",
      "aria-label": `${node.kind} ${node.title}`,
      "data-id": node.id,
    },
    failing && html("span", { class: "failure" }, failure),
    titleOf(node, view, scene),
    node.kind === "job" ? scene.rows.get(node).map(laneRow) : columnRows(node, view, scene),
    ["before", "after"].map((side) => beyond(node, side, view, scene)),
  );
}

// ELK's ids are numbers here, since a name could be anything.
function elkGraph(elements, edges) {
  const bench = html("div", { class: "measuring" }, elements);
  byId("stage").append(bench);
  const ports = new Map();
  const used = new Set(edges.flatMap((edge) => [`EAST${edge.source}`, `WEST${edge.target}`]));
  const children = elements.map((element, place) => {
    const width = element.offsetWidth + 1;
    const own = [...element.querySelectorAll("[data-port]")].flatMap((row) =>
      ["WEST", "EAST"]
        .filter((side) => used.has(side + row.dataset.port))
        .map((side) => {
          const id = `p${ports.size}`;
          ports.set(side + row.dataset.port, id);
          const y = element.clientTop + row.offsetTop + Math.round(row.offsetHeight / 2);
          return {
            id,
            x: side === "EAST" ? width : 0,
            y,
            width: 0,
            height: 0,
            layoutOptions: { "elk.port.side": side },
          };
        }),
    );
    return {
      id: `n${place}`,
      width,
      height: element.offsetHeight,
      ports: own,
      layoutOptions: { "elk.portConstraints": "FIXED_POS", "elk.alignment": "LEFT" },
    };
  });
  bench.remove();
  const large = children.length > 150 || edges.length > 400;
  return {
    id: "root",
    children,
    edges: edges.map((edge, place) => ({
      id: `e${place}`,
      sources: [ports.get(`EAST${edge.source}`)],
      targets: [ports.get(`WEST${edge.target}`)],
    })),
    layoutOptions: {
      "elk.algorithm": "layered",
      "elk.direction": "RIGHT",
      "elk.edgeRouting": "POLYLINE",
      "elk.padding": "[top=0,left=0,bottom=0,right=0]",
      "elk.spacing.nodeNode": 20,
      "elk.spacing.componentComponent": 32,
      "elk.layered.spacing.nodeNodeBetweenLayers": edges.some((edge) => edge.mark) ? 78 : 32,
      "elk.layered.spacing.edgeNodeBetweenLayers": 10,
      // With polylines this is what widens a gap that steep edges cross.
      "elk.layered.spacing.edgeEdgeBetweenLayers": edges.length > 40 ? 32 : 6,
      // Otherwise nodes change places whenever a dataset is opened.
      "elk.layered.considerModelOrder.strategy": large ? "NONE" : "PREFER_NODES",
      "elk.layered.layering.strategy": large ? "LONGEST_PATH_SOURCE" : "NETWORK_SIMPLEX",
      "elk.layered.nodePlacement.strategy": large ? "SIMPLE" : "NETWORK_SIMPLEX",
      "elk.layered.thoroughness": large ? 1 : 10,
    },
  };
}

function edgeElement(edge, { startPoint, bendPoints = [], endPoint }) {
  const end = { x: endPoint.x - ARROW_PX, y: endPoint.y };
  // ELK's last bend may lie within the arrow's head.
  const points = [
    startPoint,
    ...bendPoints.filter((point) => Math.hypot(point.x - endPoint.x, point.y - endPoint.y) > 2 * ARROW_PX),
    end,
  ];
  const steps = points.slice(1).map((to, at) => [points[at], to]);
  const curves = steps.map(
    ([from, to]) => `C${(from.x + to.x) / 2} ${from.y} ${(from.x + to.x) / 2} ${to.y} ${to.x} ${to.y}`,
  );
  const length = ([from, to]) => Math.hypot(to.x - from.x, to.y - from.y);
  const [from, to] = steps.reduce((longest, step) => (length(step) > length(longest) ? step : longest));
  return svg(
    "g",
    { class: ["edge", edge.mark, ...["column", "indirect", "unknown", "lit"].filter((look) => edge[look])] },
    svg("path", { class: "line", d: `M${startPoint.x} ${startPoint.y}${curves.join("")}` }),
    svg("path", { class: "head", d: `M${endPoint.x} ${endPoint.y}l${-ARROW_PX - 1} -4.5v9z` }),
    edge.mark && svg("text", { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 - 7 }, edge.mark),
  );
}

// Resolves to the canvas's new children, its size, and each node's box.
async function drawScene(scene, view) {
  const elements = [...scene.nodes].map((node) => nodeElement(node, view, scene));
  const graph = elkGraph(elements, scene.edges);
  const question = JSON.stringify(graph);
  if (question !== lastLayout.question) lastLayout = { question, answer: elk.layout(graph) };
  const layout = await lastLayout.answer;
  const boxes = new Map(layout.children.map((box, place) => [elements[place].dataset.id, box]));
  layout.children.forEach(({ x, y, width }, place) => {
    Object.assign(elements[place].style, {
      left: `${x}px`,
      top: `${y}px`,
      width: `${width}px`,
      maxWidth: "none",
    });
  });
  const edges = scene.edges.map((edge, place) => [edge, edgeElement(edge, layout.edges[place].sections[0])]);
  const litLast = edges.sort(([a], [b]) => a.lit - b.lit).map(([, element]) => element);
  return {
    children: [svg("svg", { "aria-hidden": true }, litLast), ...elements],
    width: layout.width,
    height: layout.height,
    boxes,
  };
}
