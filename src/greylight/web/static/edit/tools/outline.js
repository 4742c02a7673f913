// The tools that draw rooms, pillars and stairs. Each shows what will be left after clipping.

import { faded, INK } from "../map/pen.js";
import * as g from "../model/geometry.js";
import { withRoom } from "../model/rooms.js";
import { drawSnap, snap } from "./aim.js";

const PILLAR_M = 0.5;
const CLOSING_PX = 9;
const SORTS = {
  room: {
    label: "Draw room",
    hint: "Drag a rectangle. Rooms that touch are open to each other; one inside another is a platform.",
    failure: "There is no free ground there.",
  },
  pillar: {
    label: "Add pillar",
    hint: "Click in a room for a pillar, or drag for a block or an inner wall.",
    failure: "A pillar stands inside a room.",
  },
  stairs: {
    label: "Add stairs",
    hint: "Drag from the foot to the head. Between floors of two heights they join them.",
    failure: "There is no free ground there.",
  },
};

function commit(editor, sort, ring, dragged) {
  const { level, ids } = withRoom(editor.level, sort, ring, dragged);
  if (!ids.length) return editor.toast(SORTS[sort].failure);
  editor.change(SORTS[sort].label, level);
  editor.select(ids);
}

function drawPreview(pen, editor, sort, ring, dragged) {
  const { rings } = withRoom(editor.level, sort, ring, dragged);
  pen.shapes([ring], { stroke: faded(rings.length ? INK.glow : INK.alarm, 0.6), dash: [4, 4] });
  pen.shapes(rings, { fill: faded(INK.glow, 0.16), stroke: INK.glow, width: 2 });
}

/** By a drag, or by a click at each of two corners. */
export class Rectangle {
  cursor = "crosshair";
  #editor;
  #sort;
  #from = null;
  #isSecond = false;

  constructor(editor, sort) {
    this.#editor = editor;
    this.#sort = sort;
  }

  get hint() {
    return this.#from
      ? "Go to the opposite corner. Shift makes a square, Ctrl turns snapping off, Esc cancels."
      : SORTS[this.#sort].hint;
  }

  get isBusy() {
    return Boolean(this.#from);
  }

  #aim(mouse) {
    const aim = snap(this.#editor, this.#editor.plan, mouse);
    if (!this.#from || !mouse.shift) return aim;
    const reach = g.sub(aim.point, this.#from);
    const side = Math.max(...reach.map(Math.abs));
    return {
      point: g.add(
        this.#from,
        reach.map((part) => (part < 0 ? -side : side)),
      ),
    };
  }

  #pillarAt(point) {
    const side = Math.max(PILLAR_M, this.#editor.step);
    return g.cornersOf(g.grown([...point, ...point], side / 2));
  }

  press(mouse) {
    this.#isSecond = Boolean(this.#from);
    this.#from ??= this.#aim(mouse).point;
  }

  release(mouse) {
    const [from, to] = [this.#from, this.#aim(mouse).point];
    if (!from) return;
    const isClick = g.meets(from, to);
    if (isClick && this.#sort !== "pillar" && !this.#isSecond) return;
    this.#from = null;
    if (isClick && this.#sort === "pillar") commit(this.#editor, "pillar", this.#pillarAt(from));
    else if (g.isSimple(g.rectangle(from, to)))
      commit(this.#editor, this.#sort, g.rectangle(from, to), g.sub(to, from));
  }

  cancel() {
    const wasBusy = Boolean(this.#from);
    this.#from = null;
    return wasBusy;
  }

  draw(pen) {
    const editor = this.#editor;
    if (!editor.mouse) return;
    const aim = this.#aim(editor.mouse);
    if (this.#from && !g.meets(this.#from, aim.point)) {
      const ring = g.rectangle(this.#from, aim.point);
      drawPreview(pen, editor, this.#sort, ring, g.sub(aim.point, this.#from));
      pen.lengths(g.edgesOf(ring).slice(1, 3), { least: 1 });
    } else if (this.#sort === "pillar")
      drawPreview(pen, editor, "pillar", this.#pillarAt(aim.point));
    drawSnap(pen, aim);
  }
}

export class Polygon {
  cursor = "crosshair";
  #editor;
  #points = [];

  constructor(editor) {
    this.#editor = editor;
  }

  get hint() {
    if (!this.#points.length) return "Click each corner of the room in turn.";
    return "Click the first corner or press Enter to finish. Backspace takes one back; Shift keeps to 45°.";
  }

  get isBusy() {
    return this.#points.length > 0;
  }

  #aim(mouse) {
    const [editor, points] = [this.#editor, this.#points];
    const isClosing =
      points.length > 2 && g.distance(mouse.point, points[0]) * editor.camera.scale <= CLOSING_PX;
    if (isClosing) return { point: points[0], on: "corner" };
    const aim = snap(editor, editor.plan, mouse);
    if (!mouse.shift || !points.length) return aim;
    const reach = g.sub(aim.point, points.at(-1));
    const way = g.turned([0, -1], g.toStep(g.yawOf(reach), 45)).map(Math.round);
    return { point: g.tidy(g.along(points.at(-1), way, Math.max(...reach.map(Math.abs)))) };
  }

  release(mouse) {
    const [points, { point }] = [this.#points, this.#aim(mouse)];
    if (points.length > 2 && (g.meets(point, points[0]) || g.meets(point, points.at(-1))))
      this.#finish();
    else if (!points.some((known) => g.meets(known, point))) points.push(point);
  }

  #finish() {
    if (!g.isSimple(this.#points))
      return this.#editor.toast(
        "The outline must enclose some ground, and not cross itself. Backspace takes a corner back.",
      );
    commit(this.#editor, "room", this.#points.splice(0));
  }

  key(name) {
    if (!this.#points.length) return false;
    if (name === "Enter") this.#finish();
    else if (name === "Backspace" || name === "Delete") this.#points.pop();
    else return false;
    return true;
  }

  cancel() {
    return this.#points.splice(0).length > 0;
  }

  draw(pen) {
    const [editor, points] = [this.#editor, this.#points];
    const aim = editor.mouse && this.#aim(editor.mouse);
    const path = aim ? [...points, aim.point] : points;
    const ring = g.straightened(path);
    if (g.isSimple(ring)) drawPreview(pen, editor, "room", ring);
    pen.lines([path], { stroke: INK.glow, width: 2, round: true });
    const legs = g.edgesOf(path).slice(0, -1);
    pen.lengths(g.signedArea(path) < 0 ? legs.map((leg) => leg.toReversed()) : legs);
    for (const point of points) pen.handle(point);
    if (aim) drawSnap(pen, aim);
  }
}
