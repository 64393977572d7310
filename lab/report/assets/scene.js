// Decides what is drawn: which nodes, which of their rows, which edges, and what is lit.

const ROWS_AT_FIRST = 16;
const FLOWS_DRAWN = 600; // Beyond this, layout takes long and the lines cannot be told apart anyway.

function sceneOf(model, view) {
  const selected = model.items.get(view.selected);
  const path = selected && pathOf(selected, view.indirect);
  const lit = new Set(selected ? [selected, selected.node] : []);
  for (const step of path ? [...path.upstream, ...path.downstream] : []) {
    for (const part of [step, step.job, step.source, step.target, step.source.node, step.target.node])
      lit.add(part);
    if (step.job && step.unknown) {
      lit.add(model.between.get(step.source.id + step.job.id));
      lit.add(model.between.get(step.job.id + step.target.node.id));
    }
  }
  for (const { target } of path?.downstream ?? [])
    if (target.allRows || (selected.kind === "column" && target === target.node))
      target.node.columns.forEach((column) => lit.add(column));
  const wanted = view.only ? model.nodes.filter((node) => view.only.has(node.id)) : model.drawn;
  const nodes = new Set(wanted.filter((node) => view.marks || !node.absent));
  if (selected) nodes.add(selected.node);

  const rows = new Map([...nodes].map((node) => [node, visibleColumns(node, view, lit)]));
  const columns = new Set([...rows.values()].flat());
  const visible = (flow) =>
    (flow.direct || view.indirect) && columns.has(flow.source) && columns.has(flow.target);
  const candidates = [...nodes].flatMap((node) => node.flows).filter(visible);
  const thinned = candidates.length > FLOWS_DRAWN;
  const drawn = new Set(
    thinned ? candidates.filter((flow) => lit.has(flow)).slice(0, FLOWS_DRAWN) : candidates,
  );
  const edges = [];
  const explained = new Set();
  for (const job of nodes) {
    if (job.kind !== "job") continue;
    const flows = job.flows.filter((flow) => drawn.has(flow));
    const unexplained = job.gaps.flatMap((gap) => gap.targets).filter((each) => !thinned && columns.has(each));
    rows.set(job, lanesOf(job, flows, new Set(unexplained), lit, edges));
    for (const flow of flows) explained.add(flow.source.node.id + job.id).add(job.id + flow.target.node.id);
    for (const { node } of unexplained) explained.add(job.id + node.id);
    // An unknown hop starts at a whole dataset, and may end at one: no line between columns stands for it.
    for (const { sources, targets } of job.gaps) {
      for (const source of sources) explained.delete(source.id + job.id);
      for (const target of targets) explained.delete(job.id + target.id);
    }
  }
  for (const link of model.links) {
    const mark = view.marks ? link.mark : "";
    if (!nodes.has(link.source) || !nodes.has(link.target) || (link.mark === "missing" && !mark)) continue;
    if (mark || !explained.has(link.source.id + link.target.id)) {
      edges.push({ source: link.source.id, target: link.target.id, lit: lit.has(link), mark, unknown: link.unknown });
    }
  }
  return { selected, path, lit, nodes, rows, edges, thinned };
}

function visibleColumns(node, view, lit) {
  if (!view.open.has(node.id)) return [];
  const columns = node.columns.filter((column) => view.indirect || !column.allRows);
  return columns.filter(
    (column, place) => place < ROWS_AT_FIRST || view.whole.has(node.id) || lit.has(column) || column.allRows,
  );
}

// A job has a lane for each column that it writes, so that a line can be followed through the job.
function lanesOf(job, flows, unexplained, lit, edges) {
  const place = ({ node }, target) => node.columns.indexOf(target);
  const groups = [
    ...new Map([...[...unexplained].map((column) => [column, []]), ...Map.groupBy(flows, (flow) => flow.target)]),
  ];
  groups.sort(
    ([a], [b]) =>
      a.node.title.localeCompare(b.node.title) ||
      a.node.id.localeCompare(b.node.id) ||
      place(a, a) - place(b, b),
  );
  return groups.map(([target, group]) => {
    const direct = group.filter((flow) => flow.direct);
    const words = new Set((direct.length ? direct : group).flatMap((flow) => flow.how.split(", ")));
    // One source that arrives unmasked is enough to make the column so.
    if (!direct.every((flow) => flow.how.endsWith("masked"))) words.delete("masked");
    const unknown = unexplained.has(target);
    const lane = {
      id: job.id + target.id,
      target,
      title: unknown ? "unknown" : [...words].join(", ") || "transformation",
      lit: group.some((flow) => lit.has(flow)) || (unknown && lit.has(job) && lit.has(target)),
    };
    for (const flow of group) {
      edges.push({
        source: flow.source.id,
        target: lane.id,
        column: true,
        indirect: !flow.direct,
        lit: lit.has(flow),
      });
    }
    const indirect = !direct.length && !unknown;
    edges.push({ source: lane.id, target: target.id, column: true, indirect, unknown, lit: lane.lit });
    return lane;
  });
}
