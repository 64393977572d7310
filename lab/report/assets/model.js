// The document of page/model.py as linked objects.
// A link joins a job and a dataset; a flow joins two columns; a gap is an unknown hop through a job.
// Ids stay the same across live updates.

// The gravest comes first.
const MARKS = [
  ...["failed", "held back", "removed", "stopped", "dropped", "skipped"],
  ...["stale", "added", "changed", "warning", "not compared"],
];

function readModel(source) {
  const lists = () => ({
    before: [],
    after: [],
    flows: [],
    gaps: [],
    gapsIn: [],
    failures: [],
    remarks: [],
    held: [],
  });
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
  const flows = source.flows.map(([from, to, job, direct, how, mark]) => {
    const flow = { source: column(from), target: column(to), job: nodes[job], direct, how, mark };
    for (const list of [flow.source.outOf, flow.target.into, flow.job.flows]) list.push(flow);
    return flow;
  });
  const end = (place) => place && (place[1] === null ? nodes[place[0]] : column(place));
  const between = new Map(links.map((link) => [link.source.id + link.target.id, link]));
  for (const [place, reason, from, to, unlistedOnly] of source.gaps) {
    const job = nodes[place];
    const sources = from.map((node) => nodes[node]);
    const targets = to.map(end);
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
  const remarks = source.remarks.map((remark) => ({ ...remark, node: nodes[remark.node] }));
  const marked = source.marked.map((place) => remarks[place]);
  for (const remark of marked) remark.node.remarks.push(remark);
  const heldBack = source.heldBack.map(([sequence, label, reason, place]) => {
    const held = { sequence, label, reason, node: nodes[place] };
    held.node?.held.push(held);
    return held;
  });
  for (const node of nodes) {
    node.why &&= node.why.map((place) => remarks[place]);
    const words = [...node.remarks.map(({ mark }) => mark), node.held.length && "held back"];
    // What is new or gone has not also changed.
    const isWhole = words.includes("added") || words.includes("removed");
    node.marks = MARKS.filter((mark) => words.includes(mark) && !(isWhole && mark === "changed"));
  }
  const answer = source.answer && {
    side: source.answer.side,
    start: end(source.answer.start),
    steps: source.answer.steps.map(([job, from, to, own, reason]) => ({
      job: nodes[job],
      source: end(from),
      target: end(to),
      flows: own.map((place) => flows[place]),
      reason,
    })),
  };
  for (const namesakes of Map.groupBy(nodes, (node) => node.kind + node.title).values()) {
    for (const node of namesakes) node.hasNamesake = namesakes.length > 1;
  }
  // A job with no datasets, such as Spark's parent job, would only be clutter, unless something is wrong with it.
  const matters = (node) =>
    node.kind === "dataset" ||
    node.before.length ||
    node.after.length ||
    node.failures.length ||
    node.marks.length;
  const drawn = nodes.some(matters) ? nodes.filter(matters) : nodes;
  return { ...source, nodes, drawn, items, links, between, checks, failures, marked, heldBack, answer };
}

const neighboursOf = (node) => [
  ...node.before.map((link) => link.source),
  ...node.after.map((link) => link.target),
];

const fullTitle = (item) => (item.kind === "column" ? `${item.node.title}.${item.title}` : item.title);
