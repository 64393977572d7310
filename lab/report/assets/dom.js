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

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// A live update must not take the keyboard's place away, nor disturb what has not changed.
function replaceContent(parent, children) {
  if (
    parent.children.length === children.length &&
    children.every((each, at) => each.isEqualNode(parent.children[at]))
  )
    return;
  const focused = parent.contains(document.activeElement) ? document.activeElement.dataset : null;
  parent.replaceChildren(...children);
  if (!focused) return;
  const same = ({ dataset }) => dataset.action === focused.action && dataset.target === focused.target;
  [...parent.querySelectorAll("button")].find(same)?.focus({ preventScroll: true });
}
