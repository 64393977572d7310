// Finds nodes and columns by any words of any name that the commands take for them.

const MATCHES_AT_ONCE = 12;
const KIND_PREFIX = /^(job|dataset|column):(?!:)(.*)/s;

const spellingsOf = (item) =>
  item.kind === "column"
    ? item.node.names.flatMap((name) => [`${name}.${item.title}`, `${name}::${item.title}`])
    : item.names;

// As `find_node` does: the text as it is, then as `KIND:NAME`, then in any letter case.
function named(model, text) {
  model.spelled ??= Map.groupBy(
    [...model.items.values()].flatMap((item) =>
      [...new Set(spellingsOf(item))].map((name) => ({ name, item })),
    ),
    ({ name }) => name.toLowerCase(),
  );
  const alike = (name) => model.spelled.get(name.toLowerCase()) ?? [];
  const [, kind, rest = ""] = text.match(KIND_PREFIX) ?? [];
  const tries = [
    alike(text).filter(({ name }) => name === text),
    alike(rest).filter(({ name, item }) => name === rest && item.kind === kind),
    alike(text),
  ];
  return [...new Set(tries.find((found) => found.length)?.map(({ item }) => item))];
}

function search(model, query) {
  const exact = new Set(named(model, query.trim()));
  const [, kind, rest] = (!exact.size && query.trim().toLowerCase().match(KIND_PREFIX)) || [];
  const words = (rest ?? query).toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return [];
  const ranked = [];
  for (const item of model.items.values()) {
    if (item.allRows || (kind && item.kind !== kind)) continue;
    item.text ??= [fullTitle(item), ...spellingsOf(item)].join("\n").toLowerCase();
    if (!exact.has(item) && !words.every((word) => item.text.includes(word))) continue;
    const own = item.title.toLowerCase();
    const likeness =
      own === words.join(" ") ? 1 : 2 + (item.kind === "column") * 2 + !own.includes(words.at(-1));
    ranked.push([exact.has(item) ? 0 : likeness, fullTitle(item).length, item]);
  }
  return ranked.sort((a, b) => a[0] - b[0] || a[1] - b[1]).map((entry) => entry[2]);
}

let matches = [];

// The list grows as the choice moves past its end.
function listMatches(chosen = 0) {
  const listed = matches.slice(
    0,
    MATCHES_AT_ONCE * (chosen < MATCHES_AT_ONCE ? 1 : Math.floor(chosen / 120 + 1) * 10),
  );
  const options = listed.map((item, place) =>
    html(
      "li",
      {
        id: `match-${place}`,
        role: "option",
        "aria-selected": place === chosen,
        "data-action": "visit",
        "data-target": item.id,
      },
      html("span", {}, fullTitle(item)),
      html("small", {}, `${item.kind} in ${item.node.namespace}`),
    ),
  );
  const rest = matches.length - listed.length;
  const last = rest
    ? html(
        "li",
        { class: "quiet more", "data-action": "matches", "data-target": listed.length },
        `and ${figure(rest)} more`,
      )
    : !matches.length && html("li", { class: "quiet" }, "Nothing matches.");
  byId("matches").replaceChildren(...options, last || "");
  byId("matches").hidden = !byId("search").value.trim() || document.activeElement !== byId("search");
  options[chosen]?.scrollIntoView({ block: "nearest" });
  const state = {
    "aria-expanded": options.length > 0,
    "aria-activedescendant": `match-${chosen}`,
    "data-chosen": chosen,
  };
  fill(byId("search"), state, []);
}

for (const type of ["input", "focus", "blur"]) {
  byId("search").addEventListener(type, ({ target }) => {
    matches = type === "blur" || !target.value ? [] : search(model, target.value);
    listMatches();
  });
}
// Otherwise the field loses the focus, and the list is gone, before the click arrives.
byId("matches").addEventListener("mousedown", (event) => event.preventDefault());
byId("search").addEventListener("keydown", (event) => {
  const { key, target } = event;
  const chosen = Number(target.dataset.chosen);
  const step = ARROWS[key]?.[1];
  if (step && matches.length) listMatches(Math.max(0, Math.min(chosen + step, matches.length - 1)));
  else if (key === "Enter" && matches.length && !event.isComposing) act("visit", matches[chosen].id);
  else if (key === "Escape") target.blur();
  else return;
  event.preventDefault();
});
