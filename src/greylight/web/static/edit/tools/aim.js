// What the mouse means: the point that it snaps to, and the thing that it is on.

import { badgeRadius, hasBadge } from "../map/marks.js";
import { INK } from "../map/pen.js";
import * as g from "../model/geometry.js";

const CORNER_PX = 9;
const WALL_PX = 6;
const ALIGN_PX = 5;
const HANDLE_PX = 5;

/**
 * `{ point, on }`: a corner, else a wall, else in line with a corner in view, else the grid.
 * `isIgnored(room)` leaves out what is being moved. With `free` there is no snapping.
 */
export function snap({ camera, step }, plan, { point, free }, isIgnored = () => false) {
  if (free) return { point: point.map((metres) => g.mm(g.toStep(metres, 0.01))) };
  const gridded = g.tidy(point.map((metres) => g.toStep(metres, step)));
  // No pull may be so long that the next line of the grid cannot be reached.
  const pull = (pixels) => Math.min(pixels / camera.scale, Math.max(step * 0.45, 3 / camera.scale));
  const rooms = plan.around(point, pull(CORNER_PX)).filter((room) => !isIgnored(room));
  const corner = g.least(
    rooms.flatMap((room) => room.outline),
    (each) => g.distance(each, point),
  );
  if (corner && g.distance(corner, point) <= pull(CORNER_PX))
    return { point: corner, on: "corner" };
  const wall = g.least(
    rooms.flatMap((room) => g.edgesOf(room.ring)),
    (each) => g.distanceTo(point, ...each),
  );
  if (wall && g.distanceTo(point, ...wall) <= pull(WALL_PX))
    return { point: onWall(point, ...wall, step), on: "wall" };

  const corners = plan
    .around(point, 300 / camera.scale)
    .slice(0, 200)
    .flatMap((room) => (isIgnored(room) ? [] : room.ring));
  const guides = [0, 1].flatMap((axis) => {
    const off = (each) => Math.abs(each[axis] - point[axis]);
    const lined = corners.filter(
      (each) => off(each) <= Math.min(pull(ALIGN_PX), off(gridded) + 1e-6),
    );
    const guide = g.least(lined, (each) => g.distance(each, point));
    if (guide) gridded[axis] = guide[axis];
    return guide ? [guide] : [];
  });
  return { point: gridded, guides };
}

/** The point of a wall, near `point`, where a line of the grid crosses it. */
export function onWall(point, a, b, step) {
  const axis = Math.abs(b[0] - a[0]) >= Math.abs(b[1] - a[1]) ? 0 : 1;
  const share = (g.toStep(g.nearestOn(point, a, b)[axis], step) - a[axis]) / (b[axis] - a[axis]);
  return g.tidy(g.between(a, b, g.clamp(share, 0, 1)));
}

export function drawSnap(pen, { point, on, guides = [] }) {
  pen.lines(
    guides.map((guide) => [guide, point]),
    { stroke: "#ffc47a66", dash: [3, 4] },
  );
  if (on) pen.disc(point, 7, { stroke: INK.glow, width: 1.5 });
  pen.disc(point, 3, { fill: INK.glow });
}

/** Badges, lamps last, then shapes from the smallest. A trigger is held by its badge or its edge. */
function thingsAt({ shown, camera }, point, isWanted = () => true) {
  const [radius, reach] = [(badgeRadius(camera) + 2) / camera.scale, 4 / camera.scale];
  const near = shown.filter(
    (thing) => g.boxesMeet(g.grown(thing.box, radius), [...point, ...point]) && isWanted(thing),
  );
  const far = (thing) => g.distance(thing.point, point);
  const rank = (thing) => far(thing) + (thing.kind === "lamp" ? radius : 0);
  const badged = near.filter(
    (thing) => (hasBadge(thing) || thing.spec.key) && far(thing) <= radius,
  );
  const isOn = (thing) => (ring) =>
    g.distanceToRing(point, ring) <= reach || (thing.kind !== "trigger" && g.encloses(ring, point));
  const shaped = near.filter((thing) => !badged.includes(thing) && thing.rings.some(isOn(thing)));
  return [
    ...badged.sort((a, b) => rank(a) - rank(b)),
    ...shaped.sort((a, b) => g.areaOf(a.rings[0]) - g.areaOf(b.rings[0])),
  ];
}

export const thingAt = (...query) => thingsAt(...query)[0];

/**
 * `{ thing, pile }`, `{ room, corner }`, `{ room, wall }`, `{ room }` or `{}`. What is selected
 * wins.
 */
export function pick(editor, point) {
  const { plan, camera, selection } = editor;
  const pile = thingsAt(editor, point);
  const isHandle = (room) =>
    selection.size === 1 &&
    selection.has(room.id) &&
    room.outline.some((at) => g.distance(at, point) * camera.scale <= HANDLE_PX);
  if (pile.length && !plan.around(point, HANDLE_PX / camera.scale).some(isHandle)) {
    return { thing: pile.find(({ id }) => selection.has(id)) ?? pile[0], pile };
  }
  const room = plan.roomAt(point);
  // A small room keeps some middle to be held by.
  const most = room ? Math.min(...g.extentOf(room.box)) / 4 : Infinity;
  const reach = (pixels) => Math.min(pixels / camera.scale, most);
  const rooms = plan.around(point, reach(CORNER_PX));
  const favour = (each) => (selection.has(each.id) ? 0.002 : 0) + (each === room ? 0.001 : 0);
  const nearest = (parts, far, pixels) =>
    g.least(
      parts.filter((part) => far(part) <= reach(pixels)),
      (part) => far(part) - favour(part.room),
    );

  const corners = rooms.flatMap((each) =>
    each.outline.map((at) => ({ room: each, corner: { id: each.id, point: at } })),
  );
  const walls = rooms.flatMap((each) =>
    g.edgesOf(each.outline).map(([a, b]) => ({ room: each, wall: { id: each.id, a, b } })),
  );
  return (
    nearest(corners, ({ corner }) => g.distance(corner.point, point), CORNER_PX) ??
    nearest(
      walls,
      ({ wall }) => g.distanceTo(point, wall.a, wall.b),
      room ? WALL_PX : CORNER_PX,
    ) ?? { room }
  );
}
