// The result of `lab prove`, as a matrix for each dataset that it changed.

const VERDICT_SIGNS = { confirmed: "✓", unconfirmed: "?", missing: "✗" };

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
