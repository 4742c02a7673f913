// The select tool: clicks choose, and what a drag does depends on what it starts on.
//
// A tool may have `press`, `drag`, `release` and `double`, each given the mouse; `draw(pen)`;
// `cancel()` and `key(name)`, which say whether they did anything; and `hint` and `cursor`.

import { outlineThing } from "../map/map.js";
import { badgeRadius } from "../map/marks.js";
import { faded, INK } from "../map/pen.js";
import * as g from "../model/geometry.js";
import { joinedWalls, withWallSplit } from "../model/reshape.js";
import { facingOf, KINDS, sizeOf } from "../model/things.js";
import { canStartWire } from "../model/wires.js";
import { onWall, pick } from "./aim.js";
import { dragBox, dragCorner, dragSelection, dragWall } from "./drags.js";
import { dragSize, dragTurn, dragWire } from "./handles.js";

const HANDLE_PX = 7;
const MOST_MEASURED = 24; // walls of one room
const HINTS = {
  handle: {
    wire: "Drag to what it should work.",
    turn: "Drag to turn it.",
    size: "Drag to resize it.",
  },
  thing: "Drag to move it. Shift-click adds to the selection.",
  pile: "Drag to move it. Click again for what lies under it.",
  corner: "Drag the corner. Click it and press Delete to remove it.",
  wall: "Drag the wall. Double-click to split it. Alt-drag parts it from its neighbour.",
  room: "Drag the room with all that is in it. Shift-drag selects with a box.",
  nothing:
    "Click or drag a box to select. Scroll to zoom. Drag with Space or the right button to pan.",
};

export class Select {
  #editor;
  #pressed = null;
  #drag = null;

  constructor(editor) {
    this.#editor = editor;
  }

  get #hover() {
    const { mouse } = this.#editor;
    return mouse && !this.#drag ? this.#under(mouse.point) : {};
  }

  get hint() {
    const hover = this.#hover;
    if (hover.pile?.length > 1) return HINTS.pile;
    if (hover.handle) return HINTS.handle[hover.handle.sort];
    return (
      this.#drag?.hint ??
      HINTS[["thing", "corner", "wall", "room"].find((part) => hover[part]) ?? "nothing"]
    );
  }

  get cursor() {
    const { handle, corner, wall } = this.#drag ? this.#pressed : this.#hover;
    if (!wall) return handle ? "crosshair" : corner ? "move" : "default";
    const eighth = Math.round(g.yawOf(g.outward(wall.a, wall.b)) / 45 + 8) % 4;
    return `${["ns", "nesw", "ew", "nwse"][eighth]}-resize`;
  }

  #under(point) {
    const handle = this.#handles().find(
      (each) => g.distance(each.point, point) * this.#editor.camera.scale <= HANDLE_PX,
    );
    return handle ? { handle } : pick(this.#editor, point);
  }

  /** Those of the one selected thing. */
  #handles() {
    const { selection, selectedThings, camera } = this.#editor;
    const [thing] = selectedThings;
    if (selection.size !== 1 || !thing) return [];
    const handles = [];
    const spot = (local) => g.add(thing.point, g.turned(local, facingOf(thing.spec)));
    const clear = (badgeRadius(camera) + 16) / camera.scale;
    if (canStartWire(thing))
      handles.push({ sort: "wire", thing, point: g.along(thing.point, [0.7, -0.7], clear) });
    if (thing.other || !thing.spec.at) return handles;
    const size = sizeOf(thing.spec);
    if (KINDS[thing.kind]?.turns || thing.spec.text) {
      handles.push({
        sort: "turn",
        thing,
        point: spot([0, -Math.max(clear, size ? size[2] / 2 + 20 / camera.scale : 0)]),
      });
    }
    const isRoomy = (length) => length * camera.scale > 26;
    const ends = (length) => (isRoomy(length) ? [-1, 1] : [0]);
    for (const side of size ? ends(size[0]).flatMap((x) => ends(size[2]).map((z) => [x, z])) : []) {
      if (side.some(Boolean))
        handles.push({
          sort: "size",
          thing,
          side,
          point: spot([(side[0] * size[0]) / 2, (side[1] * size[2]) / 2]),
        });
    }
    return handles;
  }

  press(mouse) {
    this.#pressed = { ...this.#under(mouse.point), mouse };
  }

  drag(mouse) {
    if (!this.#pressed) return;
    this.#drag ??= this.#start(this.#pressed);
    this.#drag.move(mouse);
  }

  #start({ handle, thing, room, corner, wall, mouse }) {
    const editor = this.#editor;
    if (handle)
      return { wire: dragWire, turn: dragTurn, size: dragSize }[handle.sort](
        editor,
        handle.thing,
        handle.side,
      );
    const id = (thing ?? room)?.id;
    const isChosen = editor.selection.has(id);
    if (id === undefined || (mouse.shift && !isChosen))
      return dragBox(editor, mouse.point, mouse.shift);
    if (isChosen && editor.selection.size > 1) return dragSelection(editor, mouse.point);
    editor.select([id], corner);
    if (corner) return dragCorner(editor, corner, mouse.alt);
    return wall
      ? dragWall(editor, wall, mouse.point, mouse.alt)
      : dragSelection(editor, mouse.point);
  }

  release({ shift }) {
    const [editor, pressed, drag] = [this.#editor, this.#pressed, this.#drag];
    this.#pressed = this.#drag = null;
    if (drag || !pressed || pressed.handle) return drag?.end?.();
    const { pile, thing, room } = pressed;
    const goesUnder =
      thing && !shift && editor.selection.size === 1 && editor.selection.has(thing.id);
    const id = (goesUnder ? pile[(pile.indexOf(thing) + 1) % pile.length] : (thing ?? room))?.id;
    const ids = new Set(shift ? editor.selection : []);
    if (id !== undefined && !ids.delete(id)) ids.add(id);
    editor.select(ids, shift ? null : pressed.corner);
  }

  double({ point, free }) {
    const editor = this.#editor;
    const { wall } = pick(editor, point);
    if (!wall) return;
    const at = onWall(point, wall.a, wall.b, free ? 0.01 : editor.step);
    const level = withWallSplit(editor.level, wall, at);
    editor.change("Split wall", level);
    if (level) editor.select([wall.id], { id: wall.id, point: at });
  }

  cancel() {
    const drag = this.#drag;
    this.#pressed = this.#drag = null;
    drag?.cancel?.();
    return Boolean(drag);
  }

  draw(pen) {
    const editor = this.#editor;
    const { thing, room, corner, wall } = this.#hover;
    const hover = faded(INK.glow, 0.6);
    if (thing) outlineThing(pen, thing, hover);
    else if (wall)
      pen.lines(
        joinedWalls(editor.plan, wall, editor.mouse.alt).map(({ a, b }) => [a, b]),
        { stroke: INK.glow, width: 4, round: true },
      );
    else if (room && !corner) pen.shapes([room.ring], { stroke: hover, width: 1.5 });

    const [chosen] = editor.selection.size === 1 ? editor.selectedRooms : [];
    if (chosen?.ring.length <= MOST_MEASURED) {
      const edges = g.edgesOf(g.wound(chosen.outline));
      const isPlain =
        chosen.outline.length === 4 &&
        Math.abs(chosen.area - g.areaOf(g.cornersOf(chosen.box))) < 1e-6;
      const shown = isPlain ? g.edgesOf(g.cornersOf(chosen.box)).slice(1, 3) : edges;
      pen.lengths(shown, { fill: faded(INK.night, 0.85), color: INK.glow });
    }
    for (const point of chosen?.outline ?? []) pen.handle(point);
    for (const each of [corner, chosen && editor.corner])
      if (each) pen.handle(each.point, { fill: INK.glow, size: 9 });

    for (const { sort, point, thing: owner } of this.#drag ? [] : this.#handles()) {
      if (sort === "size") pen.handle(point);
      else if (sort === "turn") {
        pen.lines([[point, pen.beside(point, g.heading(point, owner.point), 14)]], {
          stroke: INK.glow,
          width: 1.5,
        });
        pen.disc(point, 4, { fill: INK.night, stroke: INK.glow, width: 1.5 });
      } else {
        pen.disc(point, 7.5, { fill: owner.color, stroke: INK.night, width: 1.5 });
        pen.icon("wire", point, 11, INK.night);
      }
    }
    if (thing)
      pen.tag(thing.name.slice(0, 40), thing.point, {
        way: [0, 1],
        gap: 18,
        fill: faded(INK.night, 0.85),
        color: INK.text,
      });
    this.#drag?.draw?.(pen);
  }
}
