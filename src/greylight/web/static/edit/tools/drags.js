// The select tool's drags. Each gives `{ move(mouse), end(), cancel(), draw(pen), hint }`, all optional.

import { faded, INK, metres } from "../map/pen.js";
import { arranged, withContents } from "../model/arrange.js";
import * as g from "../model/geometry.js";
import { ID, mapped } from "../model/level.js";
import { slackOf } from "../model/links.js";
import { isDoorway } from "../model/plan.js";
import { joinedWalls, withCornerMoved, withWallsMoved } from "../model/reshape.js";
import { carried } from "../model/things.js";
import { drawSnap, snap } from "./aim.js";

const MOST_ANCHORS = 64;
const signed = (value) => (value > 0 ? "+" : "") + metres(value);

export function dragBox(editor, from, adds) {
  const kept = adds ? [...editor.selection] : [];
  let box = g.boxOf([from]);
  return {
    move({ point }) {
      box = g.boxOf([from, point]);
      const rooms = editor.plan.near(box).filter((room) => g.boxHolds(box, room.box));
      const things = editor.shown.filter((thing) => g.boxHolds(box, g.boxOf([thing.point])));
      editor.select([...kept, ...[...rooms, ...things].map(({ id }) => id)]);
    },
    draw: (pen) =>
      pen.shapes([g.cornersOf(box)], { fill: faded(INK.glow, 0.07), stroke: faded(INK.glow, 0.8) }),
  };
}

export function dragSelection(editor, from) {
  if (editor.selectedThings.some(({ other }) => other)) return dragOthers(editor, from);
  const doorway = doorwayOf(editor);
  if (doorway) return dragDoorway(editor, doorway, from);
  const edit = editor.begin("Move");
  const [ids, plan, things] = [editor.selection, editor.plan, editor.selectedThings];
  const moving = withContents(edit.start, ids);
  const far = (point) => g.distance(point, from);
  const anchors = editor.selectedRooms
    .flatMap((room) => room.ring)
    .sort((a, b) => far(a) - far(b))
    .slice(0, MOST_ANCHORS);
  let [by, caught] = [[0, 0], null];
  return {
    hint: "Shift keeps to one axis. Ctrl turns snapping off. Esc cancels.",
    move({ point, free, shift }) {
      let raw = g.sub(point, from);
      const fixed = shift ? (Math.abs(raw[0]) > Math.abs(raw[1]) ? 1 : 0) : -1;
      const aim = (anchor) => ({
        anchor,
        ...snap(editor, plan, { point: g.add(anchor, raw), free }, (room) => moving.has(room.id)),
      });
      const aims = anchors.map(aim);
      caught = aims.find(({ on }) => on === "corner") ?? aims.find(({ on }) => on) ?? aims[0];
      raw = caught
        ? g.sub(caught.point, caught.anchor)
        : raw.map((part) => g.toStep(part, free ? 0.01 : editor.step / 2));
      const next = g.tidy(raw.map((part, axis) => (axis === fixed ? 0 : part)));
      if (!g.meets(next, by) && edit.to(arranged(edit.start, ids, { by: next }))) by = next;
    },
    end: () => reground(editor, things, by),
    cancel: edit.cancel,
    draw(pen) {
      if (caught?.on) drawSnap(pen, caught);
      pen.tag(`${signed(by[0])}, ${signed(by[1])}`, g.add(from, by), { way: [0, 1], gap: 24 });
    },
  };
}

/** `{ room, mouths }` if all that is selected is a doorway, or the door in one. */
function doorwayOf({ selection, selectedRooms, selectedThings: [thing], plan }) {
  if (selection.size !== 1) return null;
  const room = ["door", "wall"].includes(thing?.kind) ? plan.roomAt(thing.point) : selectedRooms[0];
  const isMouth = ({ a, b, other }) => other && isDoorway(room, g.outward(a, b));
  const mouths = room ? plan.spansOf(room).filter(isMouth) : [];
  return mouths.length === 2 ? { room, mouths } : null;
}

/** It slides along its wall, as far as there is a room on both sides. */
function dragDoorway(editor, { room, mouths }, from) {
  const edit = editor.begin("Move doorway");
  const way = g.heading(mouths[0].a, mouths[0].b);
  const [back, on] = slackOf(mouths, way);
  let far = 0;
  return {
    hint: "The doorway slides along its wall.",
    move({ point, free }) {
      const next = g.clamp(
        g.toStep(g.dot(g.sub(point, from), way), free ? 0.01 : editor.step / 2),
        back,
        on,
      );
      if (
        next !== far &&
        edit.to(arranged(edit.start, new Set([room.id]), { by: g.times(way, next) }))
      )
        far = next;
    },
    cancel: edit.cancel,
  };
}

/** Imported and placed entities must first become the file's own. */
function dragOthers(editor, from) {
  let [drag, mouse, ending] = [{}, null, null];
  editor.adopt().then(() => {
    const fixed = editor.selectedThings.find(({ other }) => other);
    if (fixed)
      return editor.toast(`“${fixed.name}” has a shape of its own. Move it in the imported file.`);
    if (ending === "cancel") return;
    drag = dragSelection(editor, from);
    drag.move(mouse);
    if (ending) drag.end();
  });
  const finish = (how) => () => drag[(ending = how)]?.();
  return {
    move: (now) => drag.move?.(now) ?? (mouse = now),
    end: finish("end"),
    cancel: finish("cancel"),
    draw: (pen) => drag.draw?.(pen),
  };
}

/** Over an imported mesh, what was moved keeps its height above the floor. */
async function reground(editor, things, by) {
  const loose = things.filter(({ point }) => !editor.plan.homeOf(g.add(point, by)));
  if (!loose.length || g.meets(by, [0, 0])) return;
  const floors = await editor.probe(loose.flatMap(({ point }) => [point, g.add(point, by)]));
  const rises = new Map(
    loose.map(({ id }, at) => [id, (floors[2 * at + 1] ?? NaN) - (floors[2 * at] ?? NaN)]),
  );
  const reseat = (spec) =>
    rises.get(spec[ID]) ? carried(spec, (same) => same, rises.get(spec[ID])) : spec;
  editor.change("Move", mapped(editor.level, "entity", reseat), true);
}

export function dragCorner(editor, corner, alone) {
  const edit = editor.begin("Move corner");
  const plan = editor.plan;
  const isMoving = (room) =>
    alone ? room.id === corner.id : g.distanceToRing(corner.point, room.ring) <= g.TOUCH_M;
  let aim = { point: corner.point };
  return {
    hint: "Hold Alt as you start, to part it from its neighbours. Ctrl turns snapping off.",
    move(mouse) {
      const next = snap(editor, plan, mouse, isMoving);
      if (
        g.meets(next.point, aim.point) ||
        !edit.to(withCornerMoved(edit.start, corner, next.point, alone))
      )
        return;
      aim = next;
      editor.select([corner.id], { id: corner.id, point: aim.point });
    },
    cancel: edit.cancel,
    draw: (pen) => drawSnap(pen, aim),
  };
}

export function dragWall(editor, wall, from, alone) {
  const edit = editor.begin("Move wall");
  const plan = editor.plan;
  const walls = joinedWalls(plan, wall, alone);
  const ids = new Set(walls.map(({ id }) => id));
  const normal = g.outward(wall.a, wall.b);
  const isSquare = Math.abs(normal[0] * normal[1]) < 1e-6;
  const grip = g.nearestOn(from, wall.a, wall.b);
  let far = 0;
  return {
    hint: "Hold Alt as you start, to part it from its neighbours. Ctrl turns snapping off.",
    move({ point, free }) {
      const raw = g.dot(g.sub(point, from), normal);
      const aim = snap(editor, plan, { point: g.along(grip, normal, raw), free }, (room) =>
        ids.has(room.id),
      );
      const next =
        isSquare || aim.on || free
          ? g.dot(g.sub(aim.point, grip), normal)
          : g.toStep(raw, editor.step);
      if (
        Math.abs(next - far) > 1e-4 &&
        edit.to(withWallsMoved(edit.start, walls, g.times(normal, next)))
      )
        far = next;
    },
    cancel: edit.cancel,
    draw(pen) {
      const moved = walls.map(({ a, b }) => [a, b].map((end) => g.along(end, normal, far)));
      pen.lines(moved, { stroke: INK.glow, width: 4, round: true });
    },
  };
}
