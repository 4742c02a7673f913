// The mouse on the map: panning and zooming here, and all else handed to the tool.

import * as g from "./model/geometry.js";

const CLICK_PX = 4; // a press that moves less is a click
const ZOOM_PER_PX = { wheel: 0.0016, pinch: 0.01 };
const LINE_PX = 33;
const SWIPE_MS = 250; // a trackpad's swipe goes on being one while it happens to run straight down

export class Pointer {
  #editor;
  #canvas;
  #pixel = null;
  #press = null;
  #isSpaceDown = false;
  #swipedAt = -Infinity;

  constructor(editor, canvas) {
    this.#editor = editor;
    this.#canvas = canvas;
    const listen = (type, act) =>
      canvas.addEventListener(type, (event) => (act(event), editor.refresh()), { passive: false });
    listen("pointerdown", (event) => this.#down(event));
    listen("pointermove", (event) => this.#move(event));
    listen("pointerup", (event) => this.#up(event));
    listen("pointercancel", () => ((this.#press = null), editor.tool.cancel?.()));
    listen("pointerleave", () => (this.#pixel = editor.mouse = null));
    listen("dblclick", (event) => editor.tool.double?.(this.#mouse(event)));
    listen("wheel", (event) => this.#wheel(event));
    listen("contextmenu", (event) => event.preventDefault());
    for (const type of ["keydown", "keyup"]) addEventListener(type, (event) => this.#key(event));
    addEventListener("blur", () => (this.#isSpaceDown = false));
  }

  get isPressed() {
    return Boolean(this.#press);
  }

  get cursor() {
    return this.#press?.pans ? "grabbing" : this.#isSpaceDown ? "grab" : this.#editor.tool.cursor;
  }

  /** `{ point, shift, alt, free }`, which is also kept as the editor's `mouse`. */
  #mouse(event) {
    if ("clientX" in event) {
      const { left, top } = this.#canvas.getBoundingClientRect();
      this.#pixel = [event.clientX - left, event.clientY - top];
    }
    const point = this.#editor.camera.toWorld(this.#pixel);
    return (this.#editor.mouse = {
      point,
      shift: event.shiftKey,
      alt: event.altKey,
      free: event.ctrlKey || event.metaKey,
    });
  }

  #down(event) {
    if (this.#press) return;
    this.#canvas.parentElement.focus(); // first, so that a field's text goes to what it was typed for
    this.#canvas.setPointerCapture(event.pointerId);
    event.preventDefault();
    const mouse = this.#mouse(event);
    this.#press = {
      pixel: this.#pixel,
      pans: event.button !== 0 || this.#isSpaceDown,
      isDrag: false,
    };
    if (!this.#press.pans) this.#editor.tool.press?.(mouse);
  }

  #move(event) {
    const [last, press] = [this.#pixel, this.#press];
    const mouse = this.#mouse(event);
    if (!press) return;
    press.isDrag ||= g.distance(press.pixel, this.#pixel) > CLICK_PX;
    if (press.pans) this.#editor.camera.pan(g.sub(this.#pixel, last));
    else if (press.isDrag) this.#editor.tool.drag?.(mouse);
  }

  #up(event) {
    const press = this.#press;
    this.#press = null;
    if (press && !press.pans) this.#editor.tool.release?.(this.#mouse(event));
  }

  #wheel(event) {
    event.preventDefault();
    const { camera } = this.#editor;
    const delta = g.times([event.deltaX, event.deltaY], event.deltaMode ? LINE_PX : 1);
    this.#mouse(event);
    if (!event.ctrlKey && (delta[0] || event.timeStamp - this.#swipedAt < SWIPE_MS)) {
      this.#swipedAt = event.timeStamp;
      camera.pan(g.times(delta, -1));
    } else {
      const isPinch = event.ctrlKey && Math.abs(delta[1]) < 50;
      camera.zoom(Math.exp(-delta[1] * ZOOM_PER_PX[isPinch ? "pinch" : "wheel"]), this.#pixel);
    }
    this.#mouse(event);
  }

  #key(event) {
    if (event.code === "Space" && !event.target.matches("input, select, button, summary")) {
      this.#isSpaceDown = event.type === "keydown";
      event.preventDefault();
    } else if (this.#pixel && ["Shift", "Control", "Meta", "Alt"].includes(event.key)) {
      if (event.key === "Alt") event.preventDefault(); // or the browser's menu takes the focus
      this.#move(event);
    } else return;
    this.#editor.refresh();
  }
}
