// The box of a job or a dataset. It is HTML, which the browser wraps and measures.

const STATE_SIGNS = { RUNNING: "►", COMPLETED: "✓", FAILED: "✗", ABORTED: "■", UNKNOWN: "?" };

const stateOf = (job) =>
  html("small", { class: ["state", job.state] }, `${STATE_SIGNS[job.state]} ${job.state}`);
const PRIVACY_TAGS = ["leak", "leak?", "private", "private?"];
const lookOf = (word) => word && word.replace("?", "").replace(" ", "-");
const tagOf = (tag, text = tag) =>
  tag && html("span", { class: ["tag", lookOf(tag), tag.endsWith("?") && "maybe"] }, text);

function tagsOf(node, view) {
  const held = view.open.has(node.id) ? [] : node.columns.map((column) => column.tag);
  const marks = node.marks.filter((mark) => mark !== "failed" || node.state !== "FAILED");
  const tags = [
    ...marks.map((mark) =>
      tagOf(mark, mark === "held back" ? `${figure(node.held.length)} held back` : mark),
    ),
    node.kind === "job" && node.gaps.length > 0 && tagOf("unknown", "unknown hop"),
    tagOf(PRIVACY_TAGS.find((tag) => held.includes(tag))),
  ].filter(Boolean);
  return tags.length > 0 && html("span", { class: "tags" }, tags);
}

// In a diff, a job that only the old side has is in no state.
const hasState = (node) =>
  node.kind === "job" &&
  !node.absent &&
  !["removed", "skipped", "not compared"].some((mark) => node.marks.includes(mark));

function titleOf(node, view, scene) {
  const [name, action] = node.short ?? [node.title];
  const about = [node.engine, node.capture].filter(Boolean).map((words) => words.replaceAll(" ", "\u00a0"));
  return button(
    "select",
    node.id,
    {
      class: "title",
      "data-port": node.id,
      "aria-pressed": scene.selected === node,
      title: action && node.title,
    },
    html("strong", {}, breakable(name)),
    action && html("span", { class: "short" }, action),
    (node.kind === "dataset" || node.hasNamesake) && html("small", {}, breakable(node.namespace)),
    about.length > 0 && html("small", {}, about.join("\u00a0· ")),
    node.rows != null && html("small", { class: "count" }, counted(node.rows, "row")),
    hasState(node) && stateOf(node),
    tagsOf(node, view),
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

function beyond(node, side, scene) {
  const hidden = node[side]
    .map((link) => link[side === "before" ? "source" : "target"])
    .filter((each) => !scene.nodes.has(each));
  const control = (action, looks, label, text) =>
    button(action, node.id, { class: ["beyond", ...looks], title: label, "aria-label": label }, text);
  const isTroubled = hidden.some((each) => each.marks.length || each.failures.length);
  return [
    hidden.length > 0 &&
      control(
        side,
        [side, isTroubled && "troubled"],
        `Show more ${side} ${node.title}`,
        `+${figure(hidden.length)}`,
      ),
    scene.opened.has(side + node.id) &&
      control(`close-${side}`, [`close-${side}`], `Hide what was opened ${side} ${node.title}`, "−"),
  ];
}

function nodeElement(node, view, scene) {
  const failing = view.marks && node.failures.length > 0;
  const looks = [
    failing && "failing",
    lookOf(node.marks[0]),
    node.marks.length > 0 && "marked",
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
    scene.partial && ["before", "after"].map((side) => beyond(node, side, scene)),
  );
}
