// The keys, and moving the focus through the graph with the arrows.

const KEYS = {
  "/": "search",
  "+": "zoom-in",
  "=": "zoom-in",
  "-": "zoom-out",
  0: "fit",
  "?": "help",
  escape: "clear",
  c: "columns",
  i: "indirect",
  d: "details",
  t: "theme",
  s: "picture",
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function moveFocus([dx, dy]) {
  const stops = [...byId("canvas").querySelectorAll("button:not(.beyond)")];
  const here = document.activeElement;
  if (!stops.includes(here))
    return stops[0]?.focus({ preventScroll: true }) ?? (stops[0] && camera.reveal(stops[0]));
  const from = here.getBoundingClientRect();
  const costs = stops.map((stop) => {
    const to = stop.getBoundingClientRect();
    const ahead = dx
      ? dx > 0
        ? to.left - from.right
        : from.left - to.right
      : dy > 0
        ? to.top - from.bottom
        : from.top - to.bottom;
    const aside = dx
      ? to.top + to.bottom - from.top - from.bottom
      : to.left + to.right - from.left - from.right;
    return stop === here || ahead < -1 ? Infinity : ahead + Math.abs(aside) * (dx ? 0.25 : 2);
  });
  const least = costs.reduce((a, b) => Math.min(a, b));
  if (least === Infinity) return;
  stops[costs.indexOf(least)].focus({ preventScroll: true });
  camera.reveal(document.activeElement);
}

addEventListener("keydown", (event) => {
  if (
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    event.target.matches("input") ||
    document.querySelector("dialog[open]")
  )
    return;
  const [arrow, action] = [ARROWS[event.key], KEYS[event.key.toLowerCase()]];
  if (arrow && byId("panel").contains(event.target)) return;
  if (arrow || action) event.preventDefault();
  if (action) act(action);
  else if (arrow && event.shiftKey) camera.pan(-80 * arrow[0], -80 * arrow[1]);
  else if (arrow) moveFocus(arrow);
});
addEventListener(
  "keyup",
  ({ key, target }) => key === "Tab" && byId("canvas").contains(target) && camera.reveal(target),
);
