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

const realLinks = (node, side) => node[side].filter((link) => link.mark !== "missing");

// The links by which a job leads on from one of its datasets.
const onwardLinks = (job, dataset, side, end) =>
  realLinks(job, side).filter(
    ({ [end]: far }) =>
      job.crossings?.has(side === "after" ? dataset.id + far.id : far.id + dataset.id) ?? true,
  );

// The links on one side of a node. A parent job leads where its children lead.
function linksFrom(start, side, end) {
  const across = (dataset) =>
    realLinks(dataset, side).flatMap((link) => [link, ...onwardLinks(link[end], dataset, side, end)]);
  return walk(
    start,
    (node) => (node.kind === "job" ? node.family.flatMap((job) => realLinks(job, side)) : across(node)),
    (link) => (link[end].kind === "job" ? [] : [link[end]]),
  );
}

// Once a column's path has widened to a whole dataset, it goes on as that table's does.
function tableHops(side, end) {
  const crossed = new Set();
  return (dataset) =>
    realLinks(dataset, side).flatMap(({ [end]: job }) => {
      const onward = onwardLinks(job, dataset, side, end);
      // One hop to each dataset is enough, and one from each: a wide job has too many pairs.
      const links = onward.filter((link, at) => !crossed.has(link) || at === 0);
      for (const link of links) crossed.add(link);
      const isEnd = side === "after" && !job.after.length;
      return (isEnd ? [job] : links.map((link) => link[end])).map((far) => {
        const [source, target] = side === "after" ? [dataset, far] : [far, dataset];
        const gap = source.gaps.find(
          (each) => each.job === job && (isEnd || each.targets.some(({ node }) => node === target)),
        );
        return { source, target, job, unknown: Boolean(gap), how: gap?.reason ?? "any column" };
      });
    });
}

// The flows on both sides of a column. Where one is unknown, a dataset at its end stands for any column.
function flowsFrom(column, withIndirect) {
  const followed = (flows) => flows.filter((flow) => flow.direct || withIndirect);
  const hop = ({ job, reason }, source, target) => ({ source, target, job, unknown: true, how: reason });
  const [entered, left] = [new Set(), new Set()];
  const once = (seen, item) => (!seen.has(item) && seen.add(item) ? [item] : []);
  const sharing = (item) => [item, ...item.kin];
  // What decides a dataset's rows bears on each of its columns.
  const withRows = (item) => [...sharing(item), ...item.node.columns.filter((each) => each.allRows)];
  const into = (item) => [
    ...withRows(item).flatMap((each) => followed(each.into)),
    ...[...sharing(item), item.node]
      .flatMap((each) => once(entered, each))
      .flatMap((target) =>
        target.gapsIn
          .filter((gap) => !gap.unlistedOnly)
          .flatMap((gap) => gap.sources.map((source) => hop(gap, source, target))),
      ),
  ];
  const outOf = (item) => [
    ...withRows(item).flatMap((each) => followed(each.outOf)),
    ...once(left, item.node)
      .flatMap((node) => node.gaps)
      .flatMap((gap) =>
        (gap.targets.length ? gap.targets : [gap.job]).map((end) => hop(gap, item.node, end)),
      ),
  ];
  const side = (fromColumn, fromTable, end) =>
    walk(
      column.allRows && end === "target" ? column.node : column,
      (item) => (item.kind === "column" ? fromColumn(item) : fromTable(item)),
      ({ [end]: item }) => (item.kind === "job" ? [] : [item.allRows ? item.node : item]),
    );
  return {
    upstream: side(into, tableHops("before", "source"), "source"),
    downstream: side(outOf, tableHops("after", "target"), "target"),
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
