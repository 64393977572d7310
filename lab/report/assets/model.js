// The document of page_model.py as linked objects, and the questions that the page asks of it.
// A link joins a job and a dataset; a flow joins two columns; a gap is an unknown hop through a job.
// Ids stay the same across live updates.

function readModel(source) {
  const lists = () => ({ before: [], after: [], flows: [], gaps: [], gapsIn: [], failures: [] });
  const nodes = source.nodes.map((node) => ({ ...node, ...lists() }));
  const items = new Map();
  for (const node of nodes) {
    node.node = node;
    node.family &&= node.family.map((place) => nodes[place]);
    node.crossings &&= new Set(node.crossings.map(([from, to]) => nodes[from].id + nodes[to].id));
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
        gapsIn: [],
        kin: [],
      };
    });
    // A struct holds the values of its members.
    const byName = new Map(node.columns.map((column) => [column.title, column]));
    for (const member of node.columns) {
      for (const dot of member.title.matchAll(/\./g)) {
        const struct = byName.get(member.title.slice(0, dot.index));
        struct?.kin.push(member);
        if (struct) member.kin.push(struct);
      }
    }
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
  const between = new Map(links.map((link) => [link.source.id + link.target.id, link]));
  for (const [place, reason, from, to, unlistedOnly] of source.gaps) {
    const job = nodes[place];
    const sources = from.map((node) => nodes[node]);
    const targets = to.map((end) => (end[1] === null ? nodes[end[0]] : column(end)));
    const gap = { job, reason, sources, targets, unlistedOnly };
    for (const node of [job, ...sources]) node.gaps.push(gap);
    for (const target of targets) target.gapsIn.push(gap);
    for (const node of sources) between.get(node.id + job.id).unknown = true;
    for (const { node } of targets) between.get(job.id + node.id).unknown = true;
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
  return { ...source, nodes, drawn, items, links, between, checks, failures };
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

// The links on one side of a node. A parent job leads where its children lead.
function linksFrom(start, side, end) {
  const real = (node) => node[side].filter((link) => link.mark !== "missing");
  const crosses = ({ crossings }, near, far) =>
    !crossings || crossings.has(side === "after" ? near.id + far.id : far.id + near.id);
  const across = (dataset) =>
    real(dataset).flatMap((link) => [
      link,
      ...real(link[end]).filter((onward) => crosses(link[end], dataset, onward[end])),
    ]);
  return walk(
    start,
    (node) => (node.kind === "job" ? node.family.flatMap(real) : across(node)),
    (link) => (link[end].kind === "job" ? [] : [link[end]]),
  );
}

// The flows on both sides of a column. Where one is unknown, a dataset at its end stands for any column.
function flowsFrom(column, withIndirect) {
  const followed = (flows = []) => flows.filter((flow) => flow.direct || withIndirect);
  const hop = ({ job, reason }, source, target) => ({ source, target, job, unknown: true, how: reason });
  const [entered, left] = [new Set(), new Set()];
  const once = (seen, item) => (!seen.has(item) && seen.add(item) ? [item] : []);
  const sharing = (item) => [item, ...(item.kin ?? [])];
  const into = (item) => [
    // What decides a dataset's rows bears on each of its columns.
    ...[...sharing(item), ...item.node.columns.filter((each) => each.allRows)].flatMap((each) =>
      followed(each.into),
    ),
    ...[...sharing(item), item.node]
      .flatMap((each) => once(entered, each))
      .flatMap((target) =>
        target.gapsIn
          .filter((gap) => !gap.unlistedOnly || item === item.node)
          .flatMap((gap) => gap.sources.map((source) => hop(gap, source, target))),
      ),
  ];
  const outOf = (item) => [
    ...sharing(item).flatMap((each) => followed(each.outOf)),
    ...once(left, item.node)
      .flatMap((node) => node.gaps)
      .flatMap((gap) => (gap.targets.length ? gap.targets : [gap.job]).map((end) => hop(gap, item.node, end))),
  ];
  const ends = (item) =>
    item.kind === "job" ? [] : item.kind === "dataset" || item.allRows ? [item, ...item.node.columns] : [item];
  return {
    upstream: walk(column, into, (flow) => ends(flow.source)),
    downstream: walk(column, outOf, (flow) => ends(flow.target)),
  };
}

const pathOf = (item, withIndirect) =>
  item.kind === "column"
    ? flowsFrom(item, withIndirect)
    : { upstream: linksFrom(item, "before", "source"), downstream: linksFrom(item, "after", "target") };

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
