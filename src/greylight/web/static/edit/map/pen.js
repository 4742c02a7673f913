// Draws on a canvas. Places are in metres, and widths and sizes in pixels.

import { ICONS } from "../icons.js";
import * as g from "../model/geometry.js";

export const INK = {
  night: "#0b0c10",
  text: "#f2f2ef",
  quiet: "#a9adb6",
  glow: "#ffc47a",
  alarm: "#ff8f80",
  wall: "#9da2ad",
  opening: "#8fb8d8",
};
const FONT = 'Inter, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif';
const paths = Object.fromEntries(
  Object.entries(ICONS).map(([name, data]) => [name, new Path2D(data)]),
);

export const faded = (hex, alpha) =>
  hex +
  Math.round(alpha * 255)
    .toString(16)
    .padStart(2, "0");
export const metres = (value) => String(Math.round(value * 100) / 100 + 0).replace("-", "−");

export class Pen {
  constructor(canvas, camera, options) {
    this.context = canvas.getContext("2d", options);
    this.camera = camera;
  }

  /** Gives the canvas one pixel for each of the screen's, and clears it or only `box`. */
  begin(box = null) {
    const { context, camera } = this;
    const [width, height] = camera.size.map((pixels) => Math.round(pixels * devicePixelRatio));
    if (context.canvas.width !== width || context.canvas.height !== height)
      Object.assign(context.canvas, { width, height });
    context.save();
    if (box) {
      const [x0, y0, x1, y1] = [box.slice(0, 2), box.slice(2)].flatMap((corner) =>
        camera.toScreen(corner).map((pixels) => Math.round(pixels * devicePixelRatio)),
      );
      context.beginPath();
      context.rect(x0, y0, x1 - x0, y1 - y0);
      context.clip();
    }
    context.setTransform(width / camera.size[0], 0, 0, height / camera.size[1], 0, 0);
    context.clearRect(0, 0, ...camera.size);
    Object.assign(context, { textAlign: "center", textBaseline: "middle", miterLimit: 3 });
  }

  end() {
    this.context.restore();
  }

  trace(lines, isClosed = true) {
    const { context, camera } = this;
    context.beginPath();
    for (const line of lines) {
      line.forEach((point, at) => context[at ? "lineTo" : "moveTo"](...camera.toScreen(point)));
      if (isClosed) context.closePath();
    }
  }

  paint({ fill, stroke, width = 1, dash = [], round = false }) {
    const { context } = this;
    if (fill) {
      context.fillStyle = fill;
      context.fill();
    }
    if (!stroke) return;
    Object.assign(context, {
      strokeStyle: stroke,
      lineWidth: width,
      lineJoin: round ? "round" : "miter",
      lineCap: round ? "round" : "butt",
    });
    context.setLineDash(dash);
    context.stroke();
  }

  shapes(rings, style) {
    this.trace(rings);
    this.paint(style);
  }

  lines(lines, style) {
    this.trace(lines, false);
    this.paint(style);
  }

  disc(point, radius, style) {
    this.context.beginPath();
    this.context.arc(...this.camera.toScreen(point), radius, 0, 2 * Math.PI);
    this.paint(style);
  }

  /** `point` moved by some pixels. */
  beside(point, way, pixels) {
    return g.along(point, way, pixels / this.camera.scale);
  }

  handle(point, { fill = INK.night, stroke = INK.glow, size = 7 } = {}) {
    const [x, y] = this.camera.toScreen(point);
    this.context.beginPath();
    this.context.rect(x - size / 2, y - size / 2, size, size);
    this.paint({ fill, stroke, width: 1.5 });
  }

  arrowhead(tip, way, size, fill) {
    const wing = (degrees) => this.beside(tip, g.turned(way, degrees), -size);
    this.shapes([[tip, wing(26), wing(-26)]], { fill });
  }

  icon(name, point, size, stroke) {
    const { context } = this;
    if (!Object.hasOwn(paths, name)) return;
    context.save();
    context.translate(...this.camera.toScreen(point));
    context.scale(size / 24, size / 24);
    context.translate(-12, -12);
    Object.assign(context, {
      strokeStyle: stroke,
      lineWidth: 2.4,
      lineJoin: "round",
      lineCap: "round",
    });
    context.setLineDash([]);
    context.stroke(paths[name]);
    context.restore();
  }

  measure(text, size = 11, weight = 400) {
    this.context.font = `${weight} ${size}px ${FONT}`;
    return this.context.measureText(text).width;
  }

  text(text, point, { color = INK.text, size = 11, weight = 400 } = {}) {
    this.context.font = `${weight} ${size}px ${FONT}`;
    this.context.fillStyle = color;
    this.context.fillText(text, ...this.camera.toScreen(point));
  }

  /** Text on a rounded plate, whose near side is `gap` pixels from `point` along `way`. */
  tag(text, point, { fill = INK.glow, color = INK.night, way = [0, 0], gap = 8 } = {}) {
    const size = [this.measure(text, 11, 600) + 12, 18];
    const middle = this.beside(
      point,
      way,
      gap + (Math.abs(way[0]) * size[0] + Math.abs(way[1]) * size[1]) / 2,
    );
    this.context.beginPath();
    this.context.roundRect(...g.along(this.camera.toScreen(middle), size, -0.5), ...size, 5);
    this.paint({ fill });
    this.text(text, this.beside(middle, [0, 1], 0.5), { color, weight: 600 });
  }

  /** Each wall's length, outside it, where there is room. */
  lengths(edges, style = {}) {
    for (const [a, b] of edges) {
      if (g.distance(a, b) * this.camera.scale < (style.least ?? 36)) continue;
      this.tag(`${metres(g.distance(a, b))} m`, g.between(a, b), {
        way: g.outward(a, b),
        gap: 12,
        ...style,
      });
    }
  }
}
