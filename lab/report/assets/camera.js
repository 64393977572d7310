// Pans and zooms the canvas. Until the user moves it, it keeps the whole drawing in view.

const MARGIN_PX = 18;
const [LEAST_SCALE, LEGIBLE_SCALE, FITTED_SCALE, GREATEST_SCALE] = [0.02, 0.6, 1.5, 4];
const DRAG_FROM_PX = 4;

class Camera {
  x = 0;
  y = 0;
  scale = 1;
  following = true;
  drawing = { width: 0, height: 0, boxes: new Map() };
  #pointers = new Map();
  #dragged = false;

  constructor(stage, canvas) {
    Object.assign(this, { stage, canvas });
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
    new ResizeObserver(() => this.following && this.show(this.drawing, this.centreId)).observe(stage);
  }

  // After a new layout, the node `centreId` stays where it was on the screen.
  show(drawing, centreId) {
    const old = this.drawing.boxes;
    Object.assign(this, { drawing, centreId });
    if (this.following) return this.#follow(drawing.boxes.get(centreId));
    const anchor = [centreId, ...old.keys()].find((id) => old.has(id) && drawing.boxes.has(id));
    if (!anchor) return;
    const [before, after] = [old.get(anchor), drawing.boxes.get(anchor)];
    this.pan((before.x - after.x) * this.scale, (before.y - after.y) * this.scale);
  }

  fit() {
    this.#follow();
    // Following would zoom a large drawing in again at the next update.
    this.following = this.scale >= LEGIBLE_SCALE;
  }

  pan(dx, dy) {
    this.following = false;
    this.#place(this.x + dx, this.y + dy, this.scale);
  }

  zoom(factor, x = this.stage.clientWidth / 2, y = this.stage.clientHeight / 2) {
    const scale = Math.min(GREATEST_SCALE, Math.max(LEAST_SCALE, this.scale * factor));
    this.following = false;
    this.#place(x - ((x - this.x) * scale) / this.scale, y - ((y - this.y) * scale) / this.scale, scale);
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

  // With a `centre`, a drawing too large to read is cut off around that box, not shrunk further.
  #follow(centre) {
    const { clientWidth, clientHeight } = this.stage;
    const { width, height } = this.drawing;
    const fitting = Math.min(
      (clientWidth - 2 * MARGIN_PX) / (width || 1),
      (clientHeight - 2 * MARGIN_PX) / (height || 1),
    );
    const scale = Math.min(
      FITTED_SCALE,
      Math.max(fitting, centre && fitting < LEGIBLE_SCALE * 0.8 ? LEGIBLE_SCALE * 1.25 : LEAST_SCALE),
    );
    const offset = (room, size, middle) =>
      size * scale <= room || !centre
        ? (room - size * scale) / 2
        : Math.min(MARGIN_PX, Math.max(room - size * scale - MARGIN_PX, room / 2 - middle * scale));
    this.#place(
      offset(clientWidth, width, centre?.x + centre?.width / 2),
      offset(clientHeight, height, centre?.y + centre?.height / 2),
      scale,
    );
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
