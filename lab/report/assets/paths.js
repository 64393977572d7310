// What lies upstream and downstream of a node or a column.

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
      .flatMap((gap) =>
        (gap.targets.length ? gap.targets : [gap.job]).map((end) => hop(gap, item.node, end)),
      ),
  ];
  const ends = (item) =>
    item.kind === "job"
      ? []
      : item.kind === "dataset" || item.allRows
        ? [item, ...item.node.columns]
        : [item];
  return {
    upstream: walk(column, into, (flow) => ends(flow.source)),
    downstream: walk(column, outOf, (flow) => ends(flow.target)),
  };
}

const pathOf = (item, withIndirect) =>
  item.kind === "column"
    ? flowsFrom(item, withIndirect)
    : { upstream: linksFrom(item, "before", "source"), downstream: linksFrom(item, "after", "target") };

// The walk that `lab trace` or `lab impact` took, in the form of `pathOf`.
function answerPath({ answer: { start, side, steps }, between }) {
  const links = ({ job, source, target }) =>
    [source && between.get(source.node.id + job.id), target && between.get(job.id + target.node.id)].filter(
      Boolean,
    );
  const flows = ({ job, source, target, flows, reason }) => {
    const hop = { source: source?.node ?? job, target: target ?? job, job, unknown: Boolean(reason) };
    // Where a path has widened to a whole dataset, the job's column edges are beside the point.
    const isExact = flows.length > 0 && (side === "upstream" ? target : source).kind === "column";
    return isExact ? flows : [{ ...hop, how: reason || (source && target ? "any column" : "no source") }];
  };
  return {
    upstream: [],
    downstream: [],
    [side]: [...new Set(steps.flatMap(start.kind === "column" ? flows : links))],
  };
}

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
