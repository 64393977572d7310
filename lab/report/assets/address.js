// The address holds the view after its `#`, under the names that the commands take, so it can be sent on.

const SWITCHES = ["answer", "everything", "rest", "indirect", "marks", "details", "checks"];
// A notebook's frame has no address of its own.
const hasAddress = location.protocol !== "about:";

function nameOf(model, id) {
  const item = model.items.get(id);
  if (!item) return [];
  const plain = item.kind === "column" ? `${item.node.label}.${item.title}` : item.label;
  const full = item.kind === "column" ? `${item.node.names[2]}::${item.title}` : item.names.at(-1);
  return [
    [plain, `${item.kind}:${plain}`, `${item.kind}:${full}`].find(
      (name) => named(model, name).length === 1,
    ) ?? id,
  ];
}

function addressOf(model, view, place) {
  const name = (id) => nameOf(model, id);
  const fresh = freshView();
  const isAround = isPartial(model, view) && view.around && view.around !== defaultCentre(model, view).id;
  const pairs = [
    ...name(view.selected).map((each) => ["select", each]),
    ...(isAround ? name(view.around) : []).map((each) => ["around", each]),
    ...["open", "whole"].flatMap((key) => [...view[key]].flatMap(name).map((each) => [key, each])),
    ...["before", "after"].flatMap((key) =>
      [...view[key]].flatMap(([id, number]) => name(id).map((each) => [key, `${number}:${each}`])),
    ),
    ...SWITCHES.filter((key) => view[key] !== fresh[key]).map((key) => [key, Number(view[key])]),
    ...(place ? [["at", place.join(",")]] : []),
  ];
  const text = String(new URLSearchParams(pairs)).replace(/%(3A|2F|2C)/g, decodeURIComponent);
  // An empty address stands for the first view, which may have a selection.
  return `#${text || "select="}`;
}

// `unknown` lists the names that this graph lacks, or has more than once.
function readAddress(model) {
  const query = new URLSearchParams(hasAddress ? location.hash.slice(1) : "");
  if (!query.size) return { view: firstView(model), unknown: [] };
  const [view, unknown] = [freshView(), []];
  const id = (name) => {
    const found = model.items.has(name) ? [model.items.get(name)] : named(model, name);
    return found.length === 1 ? [found[0].id] : (unknown.push(name), []);
  };
  const ids = (key) => query.getAll(key).filter(Boolean).flatMap(id);
  for (const key of SWITCHES) if (query.has(key)) view[key] = query.get(key) === "1";
  for (const side of ["before", "after"]) {
    for (const [, number, name] of query.getAll(side).map((each) => each.match(/^(\d+):(.*)/s) ?? []))
      if (name) for (const found of id(name)) view[side].set(found, Number(number));
  }
  Object.assign(view, {
    selected: ids("select")[0] ?? null,
    around: ids("around")[0] ?? null,
    open: new Set(ids("open")),
    whole: new Set(ids("whole")),
  });
  const place = query.get("at")?.split(",").map(Number);
  return { view, unknown, place: place?.length === 3 && place.every(Number.isFinite) ? place : null };
}

// A change of the view is a step that Back undoes. A move of the camera is not.
function writeAddress(method) {
  const address = addressOf(model, view, camera.following ? null : camera.place);
  if (hasAddress && address !== location.hash) history[method](null, "", address);
}
