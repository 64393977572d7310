// The user's view and what changes it. The view holds ids only, so it outlives a model.

const DRAWN_WHOLE = 80; // A larger graph opens around one node.
const AROUND = 13;
const ADDED_AT_ONCE = 6;
const OPENED_FOR_A_DIFF = 12;

const freshView = () => ({
  selected: null,
  // Whether the selection's path is the one that the command walked.
  answer: false,
  open: new Set(),
  whole: new Set(),
  // Of a large graph: the node that it is drawn around, and how many more neighbours each node shows on a side.
  around: null,
  before: new Map(),
  after: new Map(),
  everything: false,
  // Whether a crowded graph stays around a column's path.
  rest: false,
  indirect: false,
  marks: true,
  details: true,
  checks: false,
});

// The view of a page that has nothing in its address.
function firstView(model) {
  const first = freshView();
  if (model.answer) {
    const indirect = model.answer.steps.some(({ flows }) => flows.some((flow) => !flow.direct));
    const { start } = model.answer;
    return { ...first, selected: start.id, answer: true, indirect: indirect && start.kind === "column" };
  }
  const changed = model.isDiff ? model.drawn.filter((node) => node.columns.some((column) => column.tag)) : [];
  if (changed.length > OPENED_FOR_A_DIFF) return first;
  const sources = changed
    .flatMap((node) => node.columns.flatMap((column) => column.into))
    .filter((flow) => flow.mark && flow.direct)
    .map((flow) => flow.source.node);
  return { ...first, open: new Set([...changed, ...sources].map((node) => node.id)) };
}

function startingNode(model) {
  const gravity = (node) =>
    node.failures.length && !node.absent
      ? MARKS.length + 1
      : node.marks.length && MARKS.length - MARKS.indexOf(node.marks[0]);
  const weight = (node) => 1e6 * gravity(node) + (node.kind === "dataset") * neighboursOf(node).length;
  return model.drawn.reduce((best, node) => (weight(node) > weight(best) ? node : best));
}

const isPartial = (model, view) => model.drawn.length > DRAWN_WHOLE && !view.everything;
const defaultCentre = (model, view) => model.items.get(view.selected)?.node ?? startingNode(model);

// The nodes in view, and for each opened side of a node the neighbours that it brought in.
function scopeOf(model, view) {
  const opened = new Map();
  if (!isPartial(model, view)) return { nodes: new Set(model.drawn), opened };
  const nodes = new Set(surroundings(model.items.get(view.around) ?? defaultCentre(model, view), AROUND));
  // A set also visits what is added to it meanwhile, so closing a node closes what was opened beyond it.
  for (const node of nodes) {
    for (const [side, end] of [
      ["before", "source"],
      ["after", "target"],
    ]) {
      if (!view[side].has(node.id)) continue;
      const hidden = node[side].map((link) => link[end]).filter((each) => !nodes.has(each));
      // A job alone says little, so the first datasets beyond it come too.
      const groups = hidden
        .slice(0, view[side].get(node.id))
        .map((each) => [
          each,
          ...(each.kind === "job" ? each[side].slice(0, 2).map((link) => link[end]) : []),
        ]);
      for (const added of groups.flat()) nodes.add(added);
      opened.set(side + node.id, groups);
    }
  }
  return { nodes, opened };
}

const openable = () => [...shown.nodes].filter((node) => node.columns.length);
const allOpen = () => openable().length > 0 && openable().every((node) => view.open.has(node.id));

function select(item) {
  if (isPartial(model, view) && !scopeOf(model, view).nodes.has(item.node))
    Object.assign(view, { around: item.node.id, before: new Map(), after: new Map() });
  Object.assign(view, { selected: item.id, answer: false });
  view.indirect ||= Boolean(item.allRows);
}

const widen = (side) => (node) => {
  view[side].set(node.id, (view[side].get(node.id) ?? 0) + ADDED_AT_ONCE);
  camera.following = true;
  return { side };
};

// These change the view, and are followed by a new drawing. One may return the side that it opened.
const CHANGES = {
  select(item) {
    if (view.selected === item.id && !view.answer) view.selected = null;
    else select(item);
    camera.following ||= item.kind === "column" && camera.scale < LEGIBLE_SCALE;
  },
  visit(item) {
    select(item);
    camera.following ||= camera.scale < LEGIBLE_SCALE || !shown.nodes.has(item.node);
  },
  toggle(node) {
    if (!view.open.delete(node.id)) view.open.add(node.id);
    else if (node.columns.some((column) => column.id === view.selected)) view.selected = null;
  },
  whole: (node) => void view.whole.add(node.id),
  before: widen("before"),
  after: widen("after"),
  "close-before": (node) => void view.before.delete(node.id),
  "close-after": (node) => void view.after.delete(node.id),
  columns() {
    view.open = new Set(allOpen() ? [] : [...view.open, ...openable().map((node) => node.id)]);
    if (!view.open.size && model.items.get(view.selected)?.kind === "column") view.selected = null;
  },
  all() {
    view.everything = !view.everything;
    if (!view.everything && view.selected) view.around = null;
    camera.following = true;
  },
  rest() {
    view.rest = !view.rest;
    camera.following = true;
  },
  indirect: () => void (view.indirect = !view.indirect),
  marks: () => void (view.marks = !view.marks),
  details: () => void (view.details = !view.details),
  clear: () => void (view.selected = null),
  overview: () => void Object.assign(view, { selected: null, details: true }),
  checks: () =>
    void Object.assign(view, {
      checks: Boolean(view.selected) || !view.checks,
      selected: null,
      details: true,
    }),
};
