// Draws a scene. ELK places the nodes and routes the edges.

const ARROW_PX = 8;
const elk = new ELK();
let lastLayout = {};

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
      "elk.layered.spacing.nodeNodeBetweenLayers": edges.some((edge) => edge.mark && !edge.column) ? 78 : 32,
      "elk.layered.spacing.edgeNodeBetweenLayers": 10,
      // With polylines this widens a gap that steep edges cross, which would push a hub's neighbours out of view.
      "elk.layered.spacing.edgeEdgeBetweenLayers": edges.length > 40 && children.length <= CROWDED ? 32 : 6,
      // Otherwise nodes change places whenever a dataset is opened.
      "elk.layered.considerModelOrder.strategy": large ? "NONE" : "PREFER_NODES",
      "elk.layered.layering.strategy": large ? "LONGEST_PATH_SOURCE" : "NETWORK_SIMPLEX",
      "elk.layered.nodePlacement.strategy": large ? "SIMPLE" : "NETWORK_SIMPLEX",
      "elk.layered.thoroughness": large ? 1 : 10,
    },
  };
}

// A chain too long to read in one line is broken into several, as text is.
const WRAPPED = {
  "elk.edgeRouting": "ORTHOGONAL",
  "elk.aspectRatio": 2.5,
  "elk.layered.wrapping.strategy": "MULTI_EDGE",
  "elk.layered.wrapping.additionalEdgeSpacing": 0,
  "elk.layered.spacing.edgeNodeBetweenLayers": 20,
  "elk.layered.considerModelOrder.strategy": "NONE",
};
const [WRAPPED_FROM_PX, WRAPPED_UP_TO_HEIGHT_PX] = [1650, 200];

async function layOut(graph) {
  const straight = await elk.layout(structuredClone(graph));
  if (straight.width < WRAPPED_FROM_PX || straight.height > WRAPPED_UP_TO_HEIGHT_PX) return straight;
  return elk.layout({ ...graph, layoutOptions: { ...graph.layoutOptions, ...WRAPPED } });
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
    {
      class: [
        "edge",
        lookOf(edge.mark),
        edge.mark && "marked",
        ...["column", "indirect", "unknown", "lit"].filter((look) => edge[look]),
      ],
    },
    svg("path", { class: "line", d: `M${startPoint.x} ${startPoint.y}${curves.join("")}` }),
    svg("path", { class: "head", d: `M${endPoint.x} ${endPoint.y}l${-ARROW_PX - 1} -4.5v9z` }),
    edge.mark &&
      !edge.column &&
      svg("text", { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 - 7 }, edge.mark),
  );
}

// Resolves to the canvas's new children, its size, and each node's box.
async function drawScene(scene, view) {
  const elements = [...scene.nodes].map((node) => nodeElement(node, view, scene));
  const graph = elkGraph(elements, scene.edges);
  const question = JSON.stringify(graph);
  if (question !== lastLayout.question) lastLayout = { question, answer: layOut(graph) };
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
