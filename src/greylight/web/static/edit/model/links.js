// Doorways and straight passages, kept in step with the two rooms that they join and with their doors.
//
// A link is `{ room, mouths }`. Its mouths are two opposite sides, each open to one room all along.

import { overlap } from "./clip.js";
import * as g from "./geometry.js";
import { ID, itemsOf, mapped, patched } from "./level.js";
import { isDoorway, planOf } from "./plan.js";
import { carried, facingOf, placeOf, sizeOf } from "./things.js";

const WIDEST_M = 3; // a wider passage is a room, and keeps its shape
const THINNEST_M = 0.1;
const FACING = -0.9; // the cosine between two walls that a link can join, at most

/** Null if the room is no link. */
function linkOf(plan, room) {
  if (room?.outline.length !== 4 || room.parent || room.children.length || room.isStairs)
    return null;
  const isCorner = (point) => room.ring.some((corner) => g.meets(corner, point));
  const mouths = plan.spansOf(room).filter(({ other }) => other);
  if (mouths.length !== 2 || !mouths.every(({ a, b }) => isCorner(a) && isCorner(b))) return null;
  const [{ a, b }, far] = mouths;
  const isNarrow = g.distance(a, b) <= WIDEST_M || isDoorway(room, g.outward(a, b));
  return isNarrow && !g.meets(a, far.b) && !g.meets(b, far.a) ? { room, mouths } : null;
}

/** Those that open on any of the rooms `ids`, and are not among them. */
export function linksOf(plan, ids) {
  const rooms = plan.rooms.filter(({ id, parent }) => ids.has(id) && !parent);
  const beside = new Set(rooms.flatMap((room) => plan.spansOf(room).map(({ other }) => other)));
  return [...beside].flatMap((room) => (room && !ids.has(room.id) && linkOf(plan, room)) || []);
}

const reachOf = (points, way) => points.map((point) => g.dot(point, way)).sort((p, q) => p - q);
const wallAt = ({ a, b, other }) =>
  g.edgesOf(other.ring).find(([c, d]) => g.sharedStretch(a, b, c, d)) ?? [a, b];

/** From where to where along `way` all these walls run. */
function commonReach(walls, way) {
  const reaches = walls.map((wall) => reachOf(wall, way));
  return [Math.max(...reaches.map(([low]) => low)), Math.min(...reaches.map(([, high]) => high))];
}

/** How far back and on along `way` these mouths can slide, and still open on their rooms. */
export const slackOf = (mouths, way) =>
  g.sub(commonReach(mouths.map(wallAt), way), reachOf([mouths[0].a, mouths[0].b], way));

/** The point of the line through a wall that is `far` along `way`. */
const onLine = ([a, b], way, far) =>
  g.between(a, b, (far - g.dot(a, way)) / g.dot(g.sub(b, a), way));

/** A link's outline between two walls, with its jambs at `ends` along its first mouth. */
function spanning({ room, mouths: [{ a, b }] }, walls, ends) {
  const way = g.heading(a, b);
  const far = room.outline.filter((corner) => !g.liesOn(corner, a, b));
  return room.outline.map((corner) => {
    const isFar = far.includes(corner);
    const middle = isFar ? g.between(...far) : g.between(a, b);
    const end = ends[Number(g.dot(g.sub(corner, middle), way) > 0)];
    return g.tidy(onLine(walls[Number(isFar)], way, end));
  });
}

const isFree = (plan, { id }, ring) =>
  g.isSimple(ring) &&
  !plan.near(g.boxOf(ring)).some((other) => other.id !== id && overlap(other.ring, ring));

/**
 * `level`, in which the rooms `ids` were just moved, with each link to a room that stayed stretched
 * to reach them, and slid no further than it must be. One that cannot reach stays as it was.
 */
export function withLinksKept(level, ids, before) {
  const earlier = planOf(before);
  for (const { room, mouths } of linksOf(earlier, ids)) {
    const [fixed, moved] = ids.has(mouths[0].other.id) ? mouths.toReversed() : mouths;
    const plan = planOf(level);
    const [way, ahead] = [g.heading(fixed.a, fixed.b), g.outward(fixed.b, fixed.a)];
    const ends = reachOf([fixed.a, fixed.b], way);
    const depthAt = (wall, far) => g.dot(g.sub(onLine(wall, way, far), fixed.a), ahead);
    const fits = g.edgesOf(plan.byId.get(moved.other.id)?.ring ?? []).flatMap((wall) => {
      if (g.dot(g.outward(...wall), ahead) > FACING) return [];
      const [back, on] = g.sub(commonReach([wallAt(fixed), wall], way), ends);
      const slide = g.clamp(0, back, on);
      const slid = ends.map((end) => end + slide);
      if (back > on + g.TOUCH_M || slid.some((end) => depthAt(wall, end) < THINNEST_M)) return [];
      const outline = spanning({ room, mouths: [fixed] }, [[fixed.a, fixed.b], wall], slid);
      return isFree(plan, room, outline) ? [{ wall, slide, outline }] : [];
    });
    const fit = g.least(fits, ({ slide }) => Math.abs(slide));
    if (!fit || fit.outline.every((corner, at) => g.meets(corner, room.outline[at]))) continue;

    const move = (point) => {
      const far = g.dot(point, way);
      const stretch = depthAt(fit.wall, far + fit.slide) / depthAt([moved.a, moved.b], far);
      const depth = g.dot(g.sub(point, fixed.a), ahead);
      return g.along(g.along(point, way, fit.slide), ahead, depth * (stretch - 1));
    };
    const isWithin = (spec) => placeOf(spec) && earlier.homeOf(placeOf(spec)) === room;
    const within = new Set(itemsOf(before, "entity").map((spec) => isWithin(spec) && spec[ID]));
    level = mapped(patched(level, "room", room.id, { outline: fit.outline }), "entity", (spec) =>
      within.has(spec[ID]) && !ids.has(spec[ID]) ? carried(spec, move) : spec,
    );
  }
  return level;
}

/** The two ends of a door or a breakable wall. */
function endsOf(spec) {
  const [width, , depth] = sizeOf(spec);
  const half = g.turned(width >= depth ? [width / 2, 0] : [0, depth / 2], facingOf(spec));
  return [g.sub(placeOf(spec), half), g.add(placeOf(spec), half)];
}

/** `level`, in which the entity `id` was just resized, with a link that it filled as wide as it. */
export function withLinkFitted(level, id, before) {
  const [was, now] = [before, level].map((each) =>
    itemsOf(each, "entity").find((spec) => spec[ID] === id),
  );
  if (!["door", "wall"].includes(was?.kind) || !placeOf(was) || !placeOf(now)) return level;
  const plan = planOf(level);
  const link = was.size !== now.size && linkOf(plan, plan.roomAt(placeOf(was)));
  if (!link) return level;
  const [{ a, b }] = link.mouths;
  const way = g.heading(a, b);
  if (!g.meets(reachOf(endsOf(was), way), reachOf([a, b], way))) return level;
  const walls = link.mouths.map(wallAt);
  const ends = reachOf(endsOf(now), way).map((end) => g.clamp(end, ...commonReach(walls, way)));
  const outline = spanning(link, walls, ends);
  const isNew = !g.meets(ends, reachOf([a, b], way));
  return isNew && isFree(plan, link.room, outline)
    ? patched(level, "room", link.room.id, { outline })
    : level;
}
