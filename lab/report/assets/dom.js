// Builds elements. Text only ever enters as text nodes and attribute values, never as markup.

const byId = (id) => document.getElementById(id);

function fill(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    const text = Array.isArray(value) ? value.filter(Boolean).join(" ") : value;
    if (text != null) made.setAttribute(name, text);
  }
  for (const child of children.flat(Infinity)) if (child) made.append(child);
  return made;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// main.js handles the click. `target` is the id of a node or a column.
const button = (action, target, attributes, ...children) =>
  html("button", { "data-action": action, "data-target": target, ...attributes }, children);

// A long name may wrap after a separator.
const breakable = (name) => name.split(/(?<=[._/])(?!\/)/).map((part) => [part, html("wbr")]);

const figure = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

// A live update must not take the keyboard's place away, nor disturb what has not changed.
function replaceContent(parent, children) {
  const [old, focused] = [[...parent.children], document.activeElement];
  const scrolled = old.map((each) => parent.id === "panel" && each.scrollTop);
  for (const [at, child] of children.entries()) {
    if (!old[at]) parent.append(child);
    else if (!child.isEqualNode(old[at])) old[at].replaceWith(child);
    if (scrolled[at]) child.scrollTop = scrolled[at];
  }
  for (const each of old.slice(children.length)) each.remove();
  if (focused.isConnected) return;
  const same = ({ dataset }) => JSON.stringify(dataset) === JSON.stringify(focused.dataset);
  const heir = [...parent.querySelectorAll(focused.localName)].find(same);
  heir?.focus({ preventScroll: true });
  heir?.setSelectionRange?.(focused.selectionStart, focused.selectionEnd);
}
