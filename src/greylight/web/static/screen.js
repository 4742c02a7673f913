// Puts pictures on the canvas. They are shown whole, never cropped: the HUD is in their corners.

export class Screen {
  #canvas;
  #context;

  constructor(canvas) {
    this.#canvas = canvas;
    this.#context = canvas.getContext("2d", { alpha: false });
  }

  /** `image` may be a row or a column larger than `size`. It is closed. */
  show(image, [width, height]) {
    const canvas = this.#canvas;
    if (canvas.width !== width || canvas.height !== height) {
      [canvas.width, canvas.height] = [width, height];
    }
    this.#context.drawImage(image, 0, 0);
    image.close();
  }

  /** Where a mouse event is, as `[x, y]` in shares of the picture; null on the bars beside it. */
  locate({ clientX, clientY }) {
    const { width, height } = this.#canvas;
    const box = this.#canvas.getBoundingClientRect();
    const zoom = Math.min(box.width / width, box.height / height);
    const at = [
      0.5 + (clientX - box.left - box.width / 2) / (width * zoom),
      0.5 + (clientY - box.top - box.height / 2) / (height * zoom),
    ];
    return at.every((share) => share >= 0 && share <= 1) ? at : null;
  }
}
