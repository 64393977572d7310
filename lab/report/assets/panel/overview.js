// The details while nothing is selected.

function overview(model, view) {
  const listsChecks = view.checks || model.checks.some((check) => check.status !== "passed");
  return [
    summarySection(model),
    model.heldBack.length > 0 &&
      section(
        "wide",
        heading(`Held back: ${counted(model.heldBack.length, "event")}`),
        list("held-back events", model.heldBack.toReversed(), heldOf),
      ),
    model.marked.length > 0 &&
      section(
        "wide marked-nodes",
        heading(model.isDiff ? "Differences" : "Failed, stale or changed"),
        list("findings", model.marked, (remark) => remarkOf(remark, model.marked.length <= 2)),
      ),
    model.proof.length > 0 && proofSection(model.proof),
    ...["Contract", "Data"].map(
      (subject) =>
        listsChecks &&
        model.checks.some(
          (check) => check.subject === subject && (view.checks || check.status !== "passed"),
        ) &&
        checksSection(model, view, subject),
    ),
  ];
}

const problemsOf = (model) =>
  [
    connection === "cut off" && "The server does not answer, so this is the graph as it last was.",
    ...unknownNames.map(
      (name) => `The address names “${name}”, which is not the name of one node or column here.`,
    ),
    model.relayError,
    ...model.notices,
  ].filter(Boolean);

function summarySection(model) {
  const present = (kind) => model.drawn.filter((node) => node.kind === kind && !node.absent).length;
  const drawn = new Set(model.drawn);
  const jobs = (name, title, nodes) =>
    nodes.length > 0 &&
    (nodes.length > 3
      ? fold(
          name,
          false,
          [title, ` ${counted(nodes.length, "job")}`],
          list(`jobs with ${name}`, nodes, linkTo),
        )
      : html(
          "p",
          {},
          title,
          nodes.map((job) => [" ", linkTo(job)]),
        ));
  // What the events said of lineage that could not be followed.
  const warnings = model.warnings.filter((text) => !model.notices.some((each) => each.startsWith(text)));
  const hint = !model.isDiff
    ? `Read from ${model.store}. Open a dataset, then click a column to light its path.`
    : model.marked.length
      ? "The old graph and the new, drawn as one."
      : "No difference in lineage.";
  return section(
    null,
    html("h2", {}, `${counted(present("job"), "job")}, ${counted(present("dataset"), "dataset")}`),
    problemsOf(model).map((problem) =>
      html("p", { class: [model.isDiff ? "unsure" : "bad", "detail"] }, `! ${problem}`),
    ),
    [model.dataUnchecked, model.leftOut].map((text) => text && html("p", { class: "unsure" }, text)),
    note(hint),
    warnings.length > 0 &&
      fold(
        "warning",
        warnings.length === 1,
        tagOf("warning", counted(warnings.length, "warning")),
        list("warnings", warnings, String),
      ),
    jobs(
      "unknown hops",
      [tagOf("unknown"), " Column lineage is incomplete in"],
      model.nodes.filter((node) => node.kind === "job" && node.gaps.length > 0),
    ),
    jobs(
      "no datasets",
      html("span", { class: "quiet" }, "No datasets:"),
      model.nodes.filter((node) => !drawn.has(node)),
    ),
  );
}

function checksSection({ checks }, view, subject) {
  const [failed, skipped, passed] = ["failed", "skipped", "passed"].map((status) =>
    withStatus(checks, subject, status),
  );
  const kind = subject.toLowerCase();
  return section(
    "wide",
    heading(
      `${subject}: ${failed.length} failed, ${skipped.length ? `${skipped.length} skipped, ` : ""}${passed.length} passed`,
    ),
    list(`failed ${kind} checks`, failed, (check) =>
      failureOf(
        check,
        check.nodes.map((node) => [" ", linkTo(node)]),
      ),
    ),
    failed.length > 0 &&
      html(
        "p",
        {},
        button(
          "marks",
          subject,
          { class: "action" },
          view.marks ? "Hide the marks on the graph" : "Mark them on the graph",
        ),
      ),
    list(`${kind} checks`, [...skipped, ...passed], checkOf),
  );
}
