// The details under the graph: an overview, or what is known about the selected node or column.

function drawPanel(model, view, scene) {
  const [panel, { selected }] = [byId("panel"), scene];
  if (panel.dataset.subject !== (selected?.id ?? "")) {
    panel.dataset.subject = selected?.id ?? "";
    panelState.clear();
    for (const each of panel.children) each.scrollTop = 0;
  }
  const sections = (
    !selected
      ? overview(model, view)
      : selected.kind === "column"
        ? columnDetails(selected, scene, view)
        : nodeDetails(selected, model)
  ).filter(Boolean);
  panel.hidden = !view.details;
  const isBrief = sections.length === 1 && !problemsOf(model).length;
  const isTall = selected ? selected.kind !== "column" : model.marked.length > 5;
  panel.className =
    !selected && model.proof.length > 0 ? "with-proof" : isBrief ? "brief" : isTall ? "tall" : "";
  replaceContent(panel, sections);
}

byId("panel").addEventListener("input", ({ target }) => {
  // Kept as an attribute, so that the field equals the one that the next update makes, and stays.
  target.setAttribute("value", target.value);
  changeList(target.dataset.filter, { filter: target.value });
});
byId("panel").addEventListener(
  "toggle",
  ({ target }) => panelState.set(target.dataset.fold, target.open),
  true,
);
