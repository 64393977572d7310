// Pans and zooms the canvas. Until the user moves it, it keeps what matters in view, and legible.

const MARGIN_PX = 18;
const [LEAST_SCALE, LEGIBLE_SCALE, FITTED_SCALE, GREATEST_SCALE] = [0.02, 0.75, 1.5, 4];
const READABLE_SCALE = 0.5;
const DRAG_FROM_PX = 4;

// The range of x and the range of y that the boxes cover.
const spansOf = (boxes) =>
  [
    ["x", "width"],
    ["y", "height"],
  ].map(([start, size]) => [
    Math.min(...boxes.map((box) => box[start])),
    Math.max(...boxes.map((box) => box[start] + box[size])),
  ]);

class Camera {
  x = 0;
  y = 0;
  scale = 1;
  following = true;
  drawing = { width: 0, height: 0, boxes: new Map() };
  #pointers = new Map();
  #dragged = false;
  #focus = {};

  constructor(stage, canvas, onMove) {
    Object.assign(this, { stage, canvas, onMove });
    stage.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    stage.addEventListener("pointerdown", (event) => {
      if (event.button === 0) this.#pointers.set(event.pointerId, event);
      this.#dragged = false;
    });
    addEventListener("pointermove", (event) => this.#drag(event));
    for (const type of ["pointerup", "pointercancel"])
      addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    // A drag that ends on a node is no click. A click that a key made has no `detail`.
    stage.addEventListener(
      "click",
      (event) => this.#dragged && event.detail && event.stopPropagation(),
      true,
    );
    new ResizeObserver(() => this.following && this.#follow(this.#focus)).observe(stage);
  }

  // `focus` has the ids of the `centre`, of the nodes to show `around` it, and the `least` scale for that.
  // If the user has moved the camera, the centre stays where it was on the screen.
  show(drawing, focus) {
    const old = this.drawing.boxes;
    this.drawing = drawing;
    this.#focus = focus;
    if (this.following) return this.#follow(focus);
    const anchor = [focus.centre, ...old.keys()].find((id) => old.has(id) && drawing.boxes.has(id));
    if (!anchor) return;
    const [before, after] = [old.get(anchor), drawing.boxes.get(anchor)];
    this.pan((before.x - after.x) * this.scale, (before.y - after.y) * this.scale);
  }

  fit() {
    this.#follow(this.#focus);
    const followed = this.scale;
    this.#follow({});
    // Following would zoom a large drawing in again at the next update.
    this.following = this.scale === followed;
    this.onMove();
  }

  // The point in the middle of the stage, and the scale. Unlike an offset, this suits a window of another size.
  get place() {
    const { clientWidth, clientHeight } = this.stage;
    const middle = [clientWidth / 2 - this.x, clientHeight / 2 - this.y].map((each) =>
      Math.round(each / this.scale),
    );
    return [...middle, Number(this.scale.toFixed(3))];
  }

  set place([x, y, wanted]) {
    const scale = Math.min(GREATEST_SCALE, Math.max(LEAST_SCALE, wanted));
    this.following = false;
    this.#place(this.stage.clientWidth / 2 - x * scale, this.stage.clientHeight / 2 - y * scale, scale);
  }

  pan(dx, dy) {
    this.following = false;
    this.#place(this.x + dx, this.y + dy, this.scale);
    this.onMove();
  }

  zoom(factor, x = this.stage.clientWidth / 2, y = this.stage.clientHeight / 2) {
    const scale = Math.min(GREATEST_SCALE, Math.max(LEAST_SCALE, this.scale * factor));
    this.following = false;
    this.#place(x - ((x - this.x) * scale) / this.scale, y - ((y - this.y) * scale) / this.scale, scale);
    this.onMove();
  }

  reveal(element) {
    const [inner, outer] = [element, this.stage].map((each) => each.getBoundingClientRect());
    const shift = (start, end) =>
      inner[start] < outer[start]
        ? outer[start] - inner[start] + 60
        : inner[end] > outer[end]
          ? outer[end] - inner[end] - 60
          : 0;
    const [dx, dy] = [shift("left", "right"), shift("top", "bottom")];
    if (dx || dy) this.pan(dx, dy);
  }

  // Shows the whole drawing if that is legible, or else what is in focus, cut off around its centre if need be.
  #follow({ centre, around = [], least = READABLE_SCALE }) {
    const { boxes, width, height } = this.drawing;
    const room = [this.stage.clientWidth, this.stage.clientHeight];
    const fitting = (spans) =>
      Math.min(...spans.map(([from, to], axis) => (room[axis] - 2 * MARGIN_PX) / (to - from || 1)));
    const whole = [
      [0, width],
      [0, height],
    ];
    const isWhole = !boxes.has(centre) || fitting(whole) >= least;
    const spans = isWhole ? whole : spansOf([centre, ...around].map((id) => boxes.get(id)).filter(Boolean));
    const scale = isWhole
      ? Math.max(LEAST_SCALE, Math.min(FITTED_SCALE, fitting(whole)))
      : Math.max(least, Math.min(around.length ? 1 : LEGIBLE_SCALE, fitting(spans)));
    // Each wider span is brought into view as far as the narrower ones allow.
    const nested = isWhole ? [whole] : [spansOf([boxes.get(centre)]), spans, whole];
    const [x, y] = room.map((size, axis) => {
      const offsets = nested.map(({ [axis]: [from, to] }) =>
        [MARGIN_PX - from * scale, size - MARGIN_PX - to * scale].sort((a, b) => a - b),
      );
      const [from, to] = nested[0][axis];
      const clamped = (offset, [low, high]) => Math.min(high, Math.max(low, offset));
      const fits = ({ [axis]: [from, to] }) => (to - from) * scale <= size - 2 * MARGIN_PX + 1;
      const [first, last] = nested.findLast(fits)?.[axis] ?? [from, to];
      return offsets.reduceRight(clamped, (size - (first + last) * scale) / 2);
    });
    this.#place(x, y, scale);
  }

  #place(x, y, scale) {
    Object.assign(this, { x, y, scale });
    this.canvas.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  }

  #zoomAt(factor, { clientX, clientY }) {
    const { left, top } = this.stage.getBoundingClientRect();
    this.zoom(factor, clientX - left, clientY - top);
  }

  #wheel(event) {
    // Inside a notebook the plain wheel is left to scroll the notebook.
    if (window !== top && !event.ctrlKey) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    this.#zoomAt(Math.exp(-Math.max(-100, Math.min(100, pixels * (event.ctrlKey ? 5 : 1))) / 500), event);
  }

  #drag(event) {
    const last = this.#pointers.get(event.pointerId);
    const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    if (!last || !event.buttons || (!this.#dragged && distance(last, event) < DRAG_FROM_PX)) return;
    this.#dragged = true;
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find((each) => each !== event);
    if (other) this.#zoomAt(distance(event, other) / (distance(last, other) || 1), other);
    else this.pan(event.clientX - last.clientX, event.clientY - last.clientY);
  }
}
