// The wire tool.

import { outlineThing } from "../map/map.js";
import { faded } from "../map/pen.js";
import { canStartWire } from "../model/wires.js";
import { thingAt } from "./aim.js";
import { dragWire } from "./handles.js";

export class Wire {
  cursor = "crosshair";
  #editor;
  #drag = null;

  constructor(editor) {
    this.#editor = editor;
  }

  get hint() {
    return (
      this.#drag?.hint ??
      "Drag from a switch or trigger to its target, or from a key to its door. The same drag cuts a wire."
    );
  }

  press({ point }) {
    const from = thingAt(this.#editor, point, canStartWire);
    this.#drag = from ? dragWire(this.#editor, from) : null;
  }

  drag(mouse) {
    this.#drag?.move(mouse);
  }

  release() {
    this.#drag?.end();
    this.cancel();
  }

  cancel() {
    const wasBusy = Boolean(this.#drag);
    this.#drag = null;
    return wasBusy;
  }

  draw(pen) {
    if (this.#drag) return this.#drag.draw(pen);
    for (const thing of this.#editor.things.filter(canStartWire))
      outlineThing(pen, thing, faded(thing.color, 0.8));
  }
}
