// Which part of the level the map shows. Pixels here are the page's, whatever the screen's density.

import * as g from "../model/geometry.js";

const SCALES = [0.02, 600]; // pixels a metre
const CLOSEST_FIT = 70;
const MARGIN_PX = 44;

export class Camera {
  centre = [0, 0];
  scale = 32;
  size = [1, 1];
  isCrowded = false;

  toScreen([x, z]) {
    return [
      (x - this.centre[0]) * this.scale + this.size[0] / 2,
      (z - this.centre[1]) * this.scale + this.size[1] / 2,
    ];
  }

  toWorld(pixel) {
    return g.along(this.centre, g.along(pixel, this.size, -0.5), 1 / this.scale);
  }

  get box() {
    return [...this.toWorld([0, 0]), ...this.toWorld(this.size)];
  }

  pan(pixels) {
    this.centre = g.along(this.centre, pixels, -1 / this.scale);
  }

  /** What is at `pixel` stays there. */
  zoom(factor, pixel = g.times(this.size, 0.5)) {
    const held = this.toWorld(pixel);
    this.scale = g.clamp(this.scale * factor, ...SCALES);
    this.centre = g.add(this.centre, g.sub(held, this.toWorld(pixel)));
  }

  fit(box) {
    const scales = g
      .extentOf(box)
      .map((metres, axis) => Math.max(1, this.size[axis] - 2 * MARGIN_PX) / metres);
    this.scale = g.clamp(Math.min(...scales), SCALES[0], CLOSEST_FIT);
    this.centre = g.centreOf(box);
  }
}
