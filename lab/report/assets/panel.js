// The details under the graph: an overview, or what is known about the selected node or column.

const LISTED = 60;
const VERDICT_SIGNS = { confirmed: "✓", unconfirmed: "?", missing: "✗" };

const section = (look, ...children) => html("section", { class: look }, children);
const heading = (text) => html("h3", {}, text);
const note = (...children) => html("p", { class: "quiet" }, children);

function list(entries, entryOf) {
  const rest = entries.length - LISTED;
  return html(
    "ul",
    {},
    entries.slice(0, LISTED).map((entry) => html("li", {}, entryOf(entry))),
    rest > 0 && html("li", { class: "quiet" }, `and ${rest} more`),
  );
}

const linkTo = (item) => [
  button("visit", item.id, { class: "link" }, breakable(fullTitle(item))),
  item.node.hasNamesake && html("span", { class: "quiet" }, ` (${item.node.namespace})`),
];

const facts = (pairs) =>
  html(
    "dl",
    {},
    pairs.map(([label, value]) => [
      html("dt", {}, label),
      html("dd", { class: label === "Error" ? "bad" : null }, value),
    ]),
  );

const failureOf = (check, links) => [
  html("strong", { class: "bad" }, `✗ ${check.name}`),
  links,
  html("div", { class: "detail" }, check.detail),
];

function gapOf({ reason, sources, targets }) {
  const names = (items) =>
    items.slice(0, 8).map(fullTitle).join(", ") + (items.length > 8 ? ` and ${items.length - 8} more` : "");
  return [
    tagOf("unknown"),
    ` ${reason}`,
    html("small", {}, `from ${names(sources)}`, targets.length > 0 && ` to ${names(targets)}`),
  ];
}

function overview(model, view) {
  const present = (kind) => model.drawn.filter((node) => node.kind === kind && !node.absent).length;
  const drawn = new Set(model.drawn);
  const silent = model.nodes.filter((node) => node.kind === "job" && node.gaps.length > 0);
  const idle = model.nodes.filter((node) => !drawn.has(node));
  return [
    section(
      null,
      html("h2", {}, `${counted(present("job"), "job")}, ${counted(present("dataset"), "dataset")}`),
      model.notices.map((notice) => html("p", { class: "bad detail" }, `! ${notice}`)),
      note(`Read from ${model.store}. Open a dataset, then click a column to light its path.`),
      silent.length > 0 &&
        html(
          "p",
          {},
          tagOf("unknown"),
          " Column lineage is incomplete in ",
          silent.slice(0, 3).map((job) => [linkTo(job), " "]),
          silent.length > 3 && `and ${silent.length - 3} more jobs`,
        ),
      idle.length > 0 &&
        note(
          "No datasets: ",
          idle.slice(0, 3).map((job) => [linkTo(job), " "]),
          idle.length > 3 && `and ${idle.length - 3} more jobs`,
        ),
    ),
    model.proof.length > 0 && proofSection(model.proof),
    model.checks.length > 0 && (model.failures.length > 0 || view.checks) && contractSection(model, view),
  ];
}

function contractSection({ checks, failures }, view) {
  const passed = checks.filter((check) => check.status === "passed");
  return section(
    "wide",
    heading(`Contract: ${failures.length} failed, ${passed.length} passed`),
    list(failures, (check) =>
      failureOf(
        check,
        check.nodes.slice(0, 5).map((node) => [" ", linkTo(node)]),
      ),
    ),
    failures.length > 0 &&
      html(
        "p",
        {},
        button(
          "marks",
          null,
          { class: "action" },
          view.marks ? "Hide the marks on the graph" : "Mark them on the graph",
        ),
      ),
    list(passed, (check) => [
      html("span", { class: "good" }, "✓ "),
      `${check.name} `,
      html("span", { class: "quiet" }, check.detail),
    ]),
  );
}

function proofSection(proof) {
  const tally = Map.groupBy(proof, ([, , verdict]) => verdict);
  const summary = Object.entries(VERDICT_SIGNS).map(
    ([verdict, sign]) => `${sign} ${tally.get(verdict)?.length ?? 0} ${verdict}`,
  );
  const bySource = Map.groupBy(proof, ([from]) => datasetOf(from));
  return section(
    "proof",
    heading(`Proof: ${summary.join(" · ")}`),
    html("div", { class: "matrices" }, [...bySource.values()].map(matrix)),
  );
}

// Each end of a proven edge is [dataset, namespace, column].
const datasetOf = ([name, namespace]) => `${name} (${namespace})`;

// The rows are one dataset's columns; the columns are those that they reach, by dataset.
function matrix(edges) {
  const distinct = (end) => [
    ...new Map(edges.map((edge) => [JSON.stringify(edge[end]), edge[end]])).values(),
  ];
  const groups = [...Map.groupBy(distinct(1), datasetOf).values()];
  const verdicts = new Map(edges.map(([from, to, verdict]) => [JSON.stringify([from, to]), verdict]));
  const label = (end) => end[2] ?? "(all rows)";
  const cell = (source, target, place) => {
    const verdict = verdicts.get(JSON.stringify([source, target]));
    const title = verdict && `${label(source)} to ${target[0]}.${label(target)}: ${verdict}`;
    return html(
      "td",
      { class: [verdict, place === 0 && "first"], title, "aria-label": title },
      VERDICT_SIGNS[verdict],
    );
  };
  const [[from]] = edges;
  const groupHeading = ([to, ...others]) =>
    html(
      "th",
      { scope: "colgroup", colspan: others.length + 1, title: datasetOf(to) },
      breakable(to[0] === from[0] ? datasetOf(to) : to[0]),
    );
  return html(
    "table",
    {},
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        html("th", { class: "source", rowspan: 2, title: datasetOf(from) }, "from ", from[0]),
        groups.map(groupHeading),
      ),
      html(
        "tr",
        {},
        groups.flat().map((target) => html("th", { scope: "col" }, html("span", {}, label(target)))),
      ),
    ),
    html(
      "tbody",
      {},
      distinct(0).map((source) =>
        html(
          "tr",
          {},
          html("th", { scope: "row" }, label(source)),
          groups.map((group) => group.map((target, place) => cell(source, target, place))),
        ),
      ),
    ),
  );
}

function nodeDetails(node) {
  const [before, after] = node.kind === "job" ? ["Reads", "Writes"] : ["Written by", "Read by"];
  const side = (title, links, end) =>
    links.length > 0 && [
      heading(title),
      list(links, (link) => [
        linkTo(link[end]),
        link.mark && html("strong", { class: "bad" }, ` ${link.mark}`),
      ]),
    ];
  const newestFirst = node.events.map((event, place) => ({ ...event, place })).reverse();
  const shown =
    node.kind === "job" && node.eventCount > node.events.length
      ? `: ${node.events.length} of ${node.eventCount}`
      : "";
  return [
    section(
      "wide",
      html("h2", {}, breakable(node.title), " ", node.kind === "job" && !node.absent && stateOf(node)),
      node.failures.length > 0 && list(node.failures, failureOf),
      node.kind === "job" && node.gaps.length > 0 && list(node.gaps, gapOf),
      facts(node.facts),
    ),
    section(
      null,
      side(before, node.before, "source"),
      side(after, node.after, "target"),
      !neighboursOf(node).length && note("No edges."),
    ),
    section(
      "wide",
      heading(`Raw events${shown}`),
      !newestFirst.length && note("None here."),
      list(newestFirst, (event) => [
        button("event", event.place, { class: "link" }, event.type),
        ` ${event.time} `,
        html("span", { class: "quiet" }, node.kind === "job" ? event.capture : event.subject),
      ]),
    ),
  ];
}

function columnDetails(column, { upstream, downstream }, view) {
  const step = (far, near, word) => (flow) => [
    linkTo(flow[far]),
    " ",
    flow.unknown ? [tagOf("unknown"), ` ${flow.how}`] : html("strong", {}, flow.how),
    html(
      "small",
      {},
      ![column, column.node].includes(flow[near]) && `${word} ${fullTitle(flow[near])}, `,
      "by ",
      breakable(flow.job.title),
    ),
  ];
  const privacy = {
    private: "holds unmasked private values",
    leak: "holds unmasked private values, which the contract does not allow here",
    "private?": "may hold unmasked private values",
    "leak?": "may hold unmasked private values, which the contract does not allow here",
  };
  const deciding = column.node.columns
    .filter((each) => each.allRows || each === column)
    .flatMap((each) => each.into);
  const indirect = view.indirect ? [] : deciding.filter((flow) => !flow.direct);
  return [
    section(
      null,
      html("h2", {}, breakable(fullTitle(column))),
      column.tag && html("p", {}, tagOf(column.tag), ` ${privacy[column.tag]}`),
      facts([
        ["Type", column.type || "not reported"],
        ["Dataset", linkTo(column.node)],
      ]),
      indirect.length > 0 && [
        heading("Also depends on"),
        list(indirect, (flow) => [linkTo(flow.source), ` ${flow.how}`]),
      ],
    ),
    section(
      "wide upstream",
      heading("Comes from"),
      list(upstream, step("source", "target", "into")),
      !upstream.length && note("No source is reported."),
    ),
    section(
      "wide downstream",
      heading("Goes to"),
      list(downstream, step("target", "source", "from")),
      !downstream.length && note("No use is reported."),
    ),
  ];
}

function drawPanel(model, view, { selected, path }) {
  const panel = byId("panel");
  const sections = !selected
    ? overview(model, view)
    : selected.kind === "column"
      ? columnDetails(selected, path, view)
      : nodeDetails(selected);
  const subject = selected?.id ?? "";
  const scrolled = panel.dataset.subject === subject ? [...panel.children].map((each) => each.scrollTop) : [];
  panel.dataset.subject = subject;
  panel.hidden = !view.details;
  panel.classList.toggle("with-proof", !selected && model.proof.length > 0);
  panel.classList.toggle("brief", sections.filter(Boolean).length === 1 && !model.notices.length);
  replaceContent(panel, sections.filter(Boolean));
  [...panel.children].forEach((each, place) => (each.scrollTop = scrolled[place] ?? 0));
}

// By tokens: parsing would round long numbers, and the event is to be shown as it was sent.
function indented(json) {
  let depth = 0;
  const line = () => `\n${"  ".repeat(Math.min(depth, 40))}`;
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") return (depth--, line() + token);
    return ["{", "[", ","].includes(token) ? token + line() : token === ":" ? ": " : token.trim();
  });
}

function showEvent(event) {
  const reader = byId("reader");
  reader.querySelector("h2").textContent = `${event.type} of ${event.subject}`;
  reader.querySelector("p").textContent =
    event.time +
    (event.repairs.length ? `, as received. The journal's repairs: ${event.repairs.join(", ")}.` : "");
  reader.querySelector("pre").textContent = indented(event.text);
  reader.showModal();
  reader.querySelector("pre").scrollTop = 0;
}
