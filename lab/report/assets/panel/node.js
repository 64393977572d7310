// The details of a job or a dataset.

const LEFT_OUT = "Left out of the page for size.";

function nodeDetails(node, model) {
  const checks = model.checks.filter(
    (check) => check.subject === "Data" && check.status !== "failed" && check.nodes.includes(node),
  );
  const gaps =
    node.kind === "job" ? node.gaps : [...new Set([node, ...node.columns].flatMap((each) => each.gapsIn))];
  // A dataset's own findings are among its causes, and a job's error says more than that it failed.
  const remarks = node.remarks.filter(
    (remark) => model.isDiff || (node.kind === "job" && !(remark.mark === "failed" && node.error)),
  );
  const [isJob, history] = [node.kind === "job", node.history && !node.absent && historyOf(node, model)];
  return [
    section(
      "wide",
      html("h2", {}, breakable(node.title), " ", hasState(node) && stateOf(node)),
      node.error && errorOf(node.error, model),
      list("held-back events", node.held.toReversed(), (held) => [
        tagOf("held back"),
        " ",
        heldOf(held, node),
      ]),
      list("failures", node.failures, (check) => failureOf(check)),
      list("findings", remarks, (remark) => remarkOf(remark, true, node)),
      list("data checks", checks, checkOf),
      list("unknown hops", gaps, (gap) => gapOf(gap, node)),
      facts([...(node.rows == null ? [] : [["Rows", figure(node.rows)]]), ...node.facts]),
    ),
    node.kind === "dataset" && !node.absent && !model.isDiff && whySection(node),
    node.sql?.length > 0 && sqlSection(node, model),
    isJob && history && section("wide", history),
    section(isJob ? null : "wide", linksOf(node), !isJob && history, rawEventsOf(node, model)),
  ];
}

// `showText` finds the text by its place.
const textButton = (kind, place, look, label) => button("text", `${kind}:${place}`, { class: look }, label);
const firstLines = (text, number) =>
  text
    .trim()
    .split(/\n+/, number)
    .join("\n")
    .slice(0, 150 * number);
const plainTime = (time) => time.replace(/(\d)T(.*)Z$/, "$1 $2");

function errorOf([place, parent], { texts }) {
  const whole = texts[place] ?? LEFT_OUT;
  const start = firstLines(whole, 3);
  return html(
    "div",
    { class: "error" },
    parent && html("div", { class: "quiet" }, `The error of its parent, ${parent}:`),
    html("div", { class: "bad detail" }, start),
    start !== whole.trim().replace(/\n+/g, "\n") &&
      textButton("Error", place, "link", "Read the whole error"),
  );
}

function whySection(node) {
  const command = html("code", {}, `lab why ${node.label}`);
  const causes = (name, remarks) =>
    list(name, remarks, (remark) => remarkOf(remark, remark === remarks[0], node));
  if (!node.history)
    return section("why", heading("Why"), note("Likely causes need runs, and a saved graph holds none."));
  if (node.why?.length)
    return section("widest why", heading("Why: likely causes, likeliest first"), causes("causes", node.why));
  if (node.why)
    return section("why", heading("Why"), note("Found no likely cause of trouble here or upstream."));
  const upstream = new Set([node, ...pathOf(node).upstream.map((link) => link.source)]);
  return section(
    "widest why",
    heading("Why: what is marked here and upstream"),
    note("The graph is too large for the page to rank this dataset's causes. ", command, " does."),
    causes(
      "marks",
      model.marked.filter((remark) => upstream.has(remark.node)),
    ),
  );
}

const sqlSection = ({ sql }, { texts }) =>
  section(
    "wide sql",
    list("statements", sql, (place) =>
      texts[place] === null
        ? [heading("SQL"), note(LEFT_OUT)]
        : [
            html("h3", {}, "SQL ", textButton("SQL", place, "link", "Enlarge")),
            html(
              "pre",
              {},
              readableSql(texts[place].slice(0, SQL_IN_PANEL)),
              texts[place].length > SQL_IN_PANEL && " …",
            ),
          ],
    ),
  );

function historyOf({ label, history: { runs, changes, measures, omitted } }, { texts }) {
  const entry = (time, ...parts) => ({ time, parts });
  const entries = [
    ...runs.map(([time, state, took, rows, job, error]) =>
      entry(
        time,
        stateOf({ state }),
        html(
          "span",
          {},
          ` ${[took, rows !== null && counted(rows, "row"), job].filter(Boolean).join(" · ")}`,
        ),
        error !== null &&
          html(
            "div",
            {},
            texts[error] === null
              ? LEFT_OUT
              : textButton("Error", error, "link bad", firstLines(texts[error], 1)),
          ),
      ),
    ),
    ...changes.map(([time, summary, lines]) =>
      entry(
        time,
        tagOf("changed"),
        " ",
        lines === null || texts[lines] === null ? summary : textButton("Change", lines, "link", summary),
      ),
    ),
    ...measures.map(([time, rows]) => entry(time, `measured ${counted(rows, "row")}`)),
  ];
  const newestFirst = entries.sort((a, b) => a.time.localeCompare(b.time)).reverse();
  return html(
    "div",
    { class: "history" },
    heading("History (UTC)"),
    list("entries", newestFirst, ({ time, parts }) => [
      html("time", { class: "quiet" }, plainTime(time)),
      html("div", {}, parts),
    ]),
    !entries.length && note("No run is reported."),
    omitted > 0 && note(html("code", {}, `lab history ${label}`), " lists the earlier ones."),
  );
}

function linksOf(node) {
  const [before, after] = node.kind === "job" ? ["Reads", "Writes"] : ["Written by", "Read by"];
  const names = node.kind === "job" ? ["inputs", "outputs"] : ["writers", "readers"];
  const side = (title, name, links, end) =>
    links.length > 0 && [
      heading(title),
      list(name, links, (link) => [linkTo(link[end]), " ", tagOf(link.mark)]),
    ];
  return [
    side(before, names[0], node.before, "source"),
    side(after, names[1], node.after, "target"),
    !neighboursOf(node).length && note("No edges."),
  ];
}

function rawEventsOf(node, { leftOut }) {
  const newestFirst = node.events.map((event, place) => ({ ...event, place })).reverse();
  const isPart = node.kind === "job" && node.eventCount > node.events.length;
  return [
    heading(`Raw events${isPart ? `: ${node.events.length} of ${figure(node.eventCount)}` : ""}`),
    leftOut && (isPart || node.kind === "dataset")
      ? html("p", { class: "unsure" }, leftOut)
      : !newestFirst.length && note("None here."),
    list("events", newestFirst, (event) => [
      button("event", event.place, { class: "link" }, event.type),
      " ",
      html("span", { class: "quiet" }, node.kind === "job" ? event.capture : event.subject),
      html("small", {}, plainTime(event.time)),
    ]),
  ];
}
