// The details of a column.

function columnDetails(column, { path: { upstream, downstream }, isAnswer }, view) {
  const step = (far, near, word) => (flow) => [
    linkTo(flow[far]),
    " ",
    flow.unknown ? [tagOf("unknown"), ` ${flow.how}`] : html("strong", {}, flow.how),
    flow.mark && [" ", tagOf(flow.mark)],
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
  const unasked = (side) =>
    isAnswer &&
    model.answer.side !== side &&
    button("select", column.id, { class: "action" }, "Light both ways");
  const deciding = column.node.columns
    .filter((each) => each.allRows || each === column)
    .flatMap((each) => each.into);
  const indirect = view.indirect ? [] : deciding.filter((flow) => !flow.direct);
  return [
    section(
      null,
      html("h2", {}, breakable(fullTitle(column))),
      column.tag && html("p", {}, tagOf(column.tag), ` ${privacy[column.tag] ?? ""}`),
      facts([
        ["Type", column.type || "not reported"],
        ["Dataset", linkTo(column.node)],
      ]),
      indirect.length > 0 && [
        heading("Also depends on"),
        list("dependencies", indirect, (flow) => [linkTo(flow.source), ` ${flow.how}`]),
      ],
    ),
    section(
      "wide upstream",
      heading("Comes from"),
      list("sources", upstream, step("source", "target", "into")),
      !upstream.length && (unasked("upstream") || note("No source is reported.")),
    ),
    section(
      "wide downstream",
      heading("Goes to"),
      list("uses", downstream, step("target", "source", "from")),
      !downstream.length && (unasked("downstream") || note("No use is reported.")),
    ),
  ];
}
