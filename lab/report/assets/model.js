// The document of page_model.py as linked objects, and the questions that the page asks of it.
// A link joins a job and a dataset; a flow joins two columns. Ids stay the same across live updates.

function readModel(source) {
  const nodes = source.nodes.map((node) => ({ ...node, before: [], after: [], flows: [], failures: [] }));
  const items = new Map();
  for (const node of nodes) {
    node.node = node;
    node.events = node.events.map((place) => source.events[place]);
    node.columns = node.columns.map(([name, type, tag]) => {
      const id = node.id + JSON.stringify(name);
      return {
        id,
        kind: "column",
        node,
        title: name || "(all rows)",
        allRows: !name,
        type,
        tag,
        into: [],
        outOf: [],
      };
    });
    for (const item of [node, ...node.columns]) items.set(item.id, item);
  }
  const links = source.links.map(([from, to, mark]) => ({ source: nodes[from], target: nodes[to], mark }));
  for (const link of links) {
    link.source.after.push(link);
    link.target.before.push(link);
  }
  const column = ([node, place]) => nodes[node].columns[place];
  for (const [from, to, job, direct, how] of source.flows) {
    const flow = { source: column(from), target: column(to), job: nodes[job], direct, how };
    for (const list of [flow.source.outOf, flow.target.into, flow.job.flows]) list.push(flow);
  }
  const checks = source.checks.map((check) => ({
    ...check,
    nodes: check.nodes.map((place) => nodes[place]),
  }));
  const failures = checks.filter((check) => check.status === "failed");
  for (const check of failures) for (const node of check.nodes) node.failures.push(check);
  for (const namesakes of Map.groupBy(nodes, (node) => node.kind + node.title).values()) {
    for (const node of namesakes) node.hasNamesake = namesakes.length > 1;
  }
  // A job with no datasets, such as Spark's parent job, would only be clutter, unless something is wrong with it.
  const matters = (node) =>
    node.kind === "dataset" ||
    node.before.length ||
    node.after.length ||
    node.failures.length ||
    node.state === "FAILED";
  const drawn = nodes.some(matters) ? nodes.filter(matters) : nodes;
  return { ...source, nodes, drawn, items, links, checks, failures };
}

// Breadth first, so that the nearest steps come first. A set also visits what is added to it meanwhile.
function walk(start, stepsFrom, endsOf) {
  const reached = new Set([start]);
  const steps = new Set();
  for (const item of reached) {
    for (const step of stepsFrom(item)) {
      steps.add(step);
      for (const end of endsOf(step)) reached.add(end);
    }
  }
  return [...steps];
}

// The links that lead to and from a node, or the flows that lead to and from a column.
function pathOf(item, withIndirect) {
  if (item.kind !== "column") {
    const real = (links) => links.filter((link) => link.mark !== "missing");
    return {
      upstream: walk(
        item,
        (node) => real(node.before),
        (link) => [link.source],
      ),
      downstream: walk(
        item,
        (node) => real(node.after),
        (link) => [link.target],
      ),
    };
  }
  const followed = (flows) => flows.filter((flow) => flow.direct || withIndirect);
  // What decides a dataset's rows bears on each of its columns.
  const into = (column) =>
    [column, ...column.node.columns.filter((each) => each.allRows)].flatMap((each) => each.into);
  return {
    upstream: walk(
      item,
      (column) => followed(into(column)),
      (flow) => [flow.source],
    ),
    downstream: walk(
      item,
      (column) => followed(column.outOf),
      ({ target }) => (target.allRows ? target.node.columns : [target]),
    ),
  };
}

const neighboursOf = (node) => [
  ...node.before.map((link) => link.source),
  ...node.after.map((link) => link.target),
];

// Up to `limit` nodes, nearest first, taking turns between upstream and downstream.
function surroundings(centre, limit) {
  const { upstream, downstream } = pathOf(centre, false);
  const found = new Set([centre]);
  for (let at = 0; found.size < limit && (upstream[at] || downstream[at]); at++) {
    if (upstream[at]) found.add(upstream[at].source);
    if (downstream[at]) found.add(downstream[at].target);
  }
  return [...found];
}

const fullTitle = (item) => (item.kind === "column" ? `${item.node.title}.${item.title}` : item.title);

function search(model, query, limit) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return [];
  const ranked = [];
  for (const item of model.items.values()) {
    const title = fullTitle(item).toLowerCase();
    const own = item.title.toLowerCase();
    const names =
      item.kind === "column"
        ? title
        : `${title} ${item.facts.filter(([label]) => /Name|Alias/.test(label)).map(([, name]) => name)}`.toLowerCase();
    if (item.allRows || !words.every((word) => names.includes(word))) continue;
    const exact = [title, own].includes(words.join(" "));
    ranked.push([
      exact ? 0 : 1 + (item.kind === "column") * 2 + !own.includes(words.at(-1)),
      title.length,
      item,
    ]);
  }
  return ranked
    .sort((a, b) => a[0] - b[0] || a[1] - b[1])
    .slice(0, limit)
    .map((entry) => entry[2]);
}
