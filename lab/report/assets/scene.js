// Decides what is drawn: which nodes, which of their rows, which edges, and what is lit.

const ROWS_AT_FIRST = 16;
const FLOWS_DRAWN = 600; // Beyond this, layout takes long and the lines cannot be told apart anyway.
const PATH_NODES_DRAWN = 120;
const CROWDED = 14; // Among more nodes than this, a column's path is drawn alone.

function litBy(model, selected, path) {
  const lit = new Set([selected, selected.node]);
  for (const step of [...path.upstream, ...path.downstream]) {
    for (const part of [step, step.job, step.source, step.target, step.source.node, step.target.node])
      lit.add(part);
    if (step.job && step.source.kind !== "column") {
      lit.add(model.between.get(step.source.id + step.job.id));
      lit.add(model.between.get(step.job.id + step.target.node.id));
    }
  }
  for (const { target } of path.downstream)
    if (target.allRows || (selected.kind === "column" && target === target.node))
      target.node.columns.forEach((column) => lit.add(column));
  return lit;
}

// The nearest nodes on each side, in the graph's order, and how many the whole path has.
function nodesOnPath(model, selected, path, limit) {
  const sides = [path.upstream, path.downstream].map((steps) => [
    ...new Set(steps.flatMap((step) => [step.job ?? selected.node, step.source.node, step.target.node])),
  ]);
  const nearest = new Set([selected.node, ...sides.flatMap((side) => side.slice(0, limit / 2))]);
  return [model.nodes.filter((node) => nearest.has(node)), new Set([selected.node, ...sides.flat()]).size];
}

// `alone` asks for the whole lit path and nothing else, as in a picture.
function sceneOf(model, view, alone = false) {
  const selected = model.items.get(view.selected);
  const isColumn = selected?.kind === "column";
  const isAnswer = Boolean(selected) && view.answer && selected === model.answer?.start;
  const path = selected && (isAnswer ? answerPath(model) : pathOf(selected, view.indirect));
  const lit = selected ? litBy(model, selected, path) : new Set();
  const scope = scopeOf(model, view);
  const [onPath, pathSize] =
    isColumn || isAnswer || alone
      ? nodesOnPath(model, selected, path, alone ? Infinity : PATH_NODES_DRAWN)
      : [selected ? [selected] : [], 0];
  const crowded =
    pathSize > 0 && new Set([...scope.nodes, ...onPath]).size > Math.max(CROWDED, onPath.length);
  const onlyPath = alone || (crowded && !view.rest);
  const nodes = new Set(
    [...(onlyPath ? [] : scope.nodes), ...onPath].filter((node) => view.marks || !node.absent),
  );
  if (selected) nodes.add(selected.node);
  const rows = new Map([...nodes].map((node) => [node, visibleColumns(node, view, lit)]));
  const scene = {
    selected,
    path,
    lit,
    nodes,
    rows,
    crowded,
    onlyPath,
    pathSize,
    isAnswer,
    opened: scope.opened,
  };
  return { ...scene, partial: isPartial(model, view) && !onlyPath, ...edgesOf(model, view, scene) };
}

// A closed dataset shows only the columns on the lit path.
function visibleColumns(node, view, lit) {
  const isOpen = view.open.has(node.id);
  const limit = !isOpen ? 0 : view.whole.has(node.id) ? Infinity : ROWS_AT_FIRST;
  const columns = node.columns.filter((column) => view.indirect || !column.allRows);
  return columns.filter(
    (column, place) =>
      place < limit || lit.has(column) || (isOpen && (column.allRows || MARKS.includes(column.tag))),
  );
}

// Also gives each job its rows.
function edgesOf(model, view, { selected, lit, nodes, rows }) {
  const columns = new Set([...rows.values()].flat());
  const isOpen = (column) => view.open.has(column.node.id);
  const visible = (flow) =>
    (flow.direct || view.indirect) &&
    columns.has(flow.source) &&
    columns.has(flow.target) &&
    (lit.has(flow) || (isOpen(flow.source) && isOpen(flow.target)));
  const candidates = [...nodes].flatMap((node) => node.flows).filter(visible);
  const thinned = candidates.length > FLOWS_DRAWN;
  const drawn = new Set(
    thinned ? candidates.filter((flow) => lit.has(flow)).slice(0, FLOWS_DRAWN) : candidates,
  );
  const link = (source, target) => model.between.get(source.id + target.id);
  // A table's path runs along the lines between columns, where these stand for its links.
  const onTablePath = (...links) => selected?.kind !== "column" && links.every((each) => lit.has(each));
  const edges = [];
  const explained = new Set();
  const explain = (each, isLit) => (isLit || !lit.has(each)) && explained.add(each);
  for (const job of nodes) {
    if (job.kind !== "job") continue;
    const flows = job.flows.filter((flow) => drawn.has(flow));
    const links = (flow) => [link(flow.source.node, job), link(job, flow.target.node)];
    const isLit = (part) =>
      part.kind === "column"
        ? (lit.has(job) && lit.has(part)) || onTablePath(link(job, part.node))
        : lit.has(part) || onTablePath(...links(part));
    const unexplained = job.gaps
      .flatMap((gap) => gap.targets)
      .filter((each) => !thinned && columns.has(each));
    const lanes = lanesOf(job, flows, new Set(unexplained), isLit, edges);
    rows.set(
      job,
      lanes.map((lane) => ({ ...lane, lit: lane.lit && selected.kind === "column" })),
    );
    for (const flow of flows) for (const each of links(flow)) explain(each, isLit(flow));
    for (const column of unexplained) explain(link(job, column.node), isLit(column));
    // An unknown hop starts at a whole dataset, and may end at one: no line between columns stands for it.
    for (const { sources, targets } of job.gaps) {
      for (const source of sources) explained.delete(link(source, job));
      for (const target of targets) explained.delete(link(job, target));
    }
  }
  for (const each of model.links) {
    const mark = view.marks ? each.mark : "";
    if (!nodes.has(each.source) || !nodes.has(each.target) || (each.mark === "missing" && !mark)) continue;
    if (mark || !explained.has(each))
      edges.push({
        source: each.source.id,
        target: each.target.id,
        lit: lit.has(each),
        mark,
        unknown: each.unknown,
      });
  }
  return { edges, thinned };
}

// A job has a lane for each column that it writes, so that a line can be followed through the job.
function lanesOf(job, flows, unexplained, isLit, edges) {
  const place = ({ node }, target) => node.columns.indexOf(target);
  const groups = [
    ...new Map([
      ...[...unexplained].map((column) => [column, []]),
      ...Map.groupBy(flows, (flow) => flow.target),
    ]),
  ];
  groups.sort(
    ([a], [b]) =>
      a.node.title.localeCompare(b.node.title) ||
      a.node.id.localeCompare(b.node.id) ||
      place(a, a) - place(b, b),
  );
  return groups.map(([target, group]) => {
    // In a diff, a lane says what the job does now.
    const standing = group.filter((flow) => flow.mark !== "removed");
    const current = standing.length ? standing : group;
    const direct = current.filter((flow) => flow.direct);
    const words = new Set((direct.length ? direct : current).flatMap((flow) => flow.how.split(", ")));
    // One source that arrives unmasked is enough to make the column so.
    if (!direct.every((flow) => flow.how.split(", ").includes("masked"))) words.delete("masked");
    if (words.delete("derived from SQL")) words.add("derived from SQL");
    const unknown = unexplained.has(target);
    const lane = {
      id: job.id + target.id,
      target,
      title: unknown ? "unknown" : [...words].join(", ") || "transformation",
      lit: group.some(isLit) || (unknown && isLit(target)),
    };
    for (const flow of group) {
      edges.push({
        source: flow.source.id,
        target: lane.id,
        column: true,
        indirect: !flow.direct,
        lit: isLit(flow),
        mark: flow.mark,
      });
    }
    const indirect = !direct.length && !unknown;
    const marks = new Set(group.map((flow) => flow.mark));
    const mark = marks.size > 1 ? "changed" : [...marks][0];
    edges.push({ source: lane.id, target: target.id, column: true, indirect, unknown, lit: lane.lit, mark });
    return lane;
  });
}
