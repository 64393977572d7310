// What the sections of the details are made of.

const LISTED = 60;
const FILTERED_FROM = 13;

// What the user has typed, unfolded or opened since the selection changed, by the list's or the remark's name.
const panelState = new Map();
// How to draw each list's entries again, when only its filter has changed.
const listFillers = new Map();

const section = (look, ...children) => html("section", { class: look }, children);
const heading = (text) => html("h3", {}, text);
const note = (...children) => html("p", { class: "quiet" }, children);

function list(name, entries, entryOf) {
  const item = (entry) => html("li", {}, entryOf(entry));
  let texts;
  const items = () => {
    const { filter = "", all } = panelState.get(name) ?? {};
    const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) texts ??= entries.map((entry) => item(entry).textContent.toLowerCase());
    const found = entries.filter((_, at) => words.every((word) => texts[at].includes(word)));
    const rest = all ? 0 : found.length - LISTED;
    return [
      ...(all ? found : found.slice(0, LISTED)).map(item),
      rest > 0 && html("li", {}, button("unfold", name, { class: "action" }, `Show ${figure(rest)} more`)),
      !found.length && words.length > 0 && html("li", { class: "quiet" }, "Nothing matches."),
    ].filter(Boolean);
  };
  listFillers.set(name, items);
  const filter = panelState.get(name)?.filter;
  const label = `Filter ${figure(entries.length)} ${name}`;
  return [
    (entries.length >= FILTERED_FROM || filter) &&
      html("input", {
        type: "search",
        "data-filter": name,
        value: filter,
        placeholder: label,
        "aria-label": label,
      }),
    entries.length > 0 && html("ul", { "data-list": name }, items()),
  ];
}

function changeList(name, change) {
  panelState.set(name, { ...panelState.get(name), ...change });
  const shown = [...byId("panel").querySelectorAll("ul")].find((each) => each.dataset.list === name);
  replaceContent(shown, listFillers.get(name)());
}

// A line that opens to show more.
const fold = (name, isOpen, summary, ...body) =>
  html(
    "details",
    { "data-fold": name, open: (panelState.get(name) ?? isOpen) ? "" : null },
    html("summary", { "data-fold": name }, summary),
    body,
  );

const linkTo = (item) => [
  button("visit", item.id, { class: "link" }, breakable(fullTitle(item))),
  item.node.hasNamesake && html("span", { class: "quiet" }, ` (${item.node.namespace})`),
];

const facts = (pairs) =>
  html(
    "dl",
    {},
    pairs.map(([label, value]) => [html("dt", {}, label), html("dd", {}, value)]),
  );

const failureOf = (check, links) => [
  html("strong", { class: "bad" }, `✗ ${check.name}`),
  links,
  html("div", { class: "detail" }, check.detail),
];

const checkOf = (check) => [
  check.status === "passed" ? html("span", { class: "good" }, "✓ ") : html("span", { class: "unsure" }, "? "),
  `${check.name} `,
  html("span", { class: "quiet" }, check.detail),
];

const remarkOf = ({ node, mark, verb, summary, evidence, owners }, isOpen, here) =>
  fold(
    JSON.stringify([node?.id, summary]),
    isOpen,
    [tagOf(verb || mark), ` ${summary}`],
    evidence.map((line) => html("div", { class: "detail" }, line)),
    owners.length > 0 && html("div", {}, `owner: ${owners.join(", ")}`),
    node && node !== here && html("div", {}, "Go to ", linkTo(node)),
  );

const heldOf = ({ sequence, label, reason, node }, here) => [
  `Event ${sequence} of `,
  node && node !== here ? linkTo(node) : label,
  html("span", { class: "detail" }, ` was held back: ${reason}`),
];

function gapOf({ job, reason, sources, targets }, here) {
  const names = (items) => items.map(fullTitle).join(", ");
  const ends = [`from ${names(sources)}`, targets.length > 0 && ` to ${names(targets)}`];
  return fold(
    JSON.stringify([job.id, reason, sources[0].id]),
    sources.length + targets.length <= 8,
    [tagOf("unknown"), ` ${reason}`],
    html("div", {}, ends, job !== here && [", in ", linkTo(job)]),
  );
}
