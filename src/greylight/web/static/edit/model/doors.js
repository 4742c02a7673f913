// Doors that fit themselves, doorways cut through walls, and walls between rooms that touch.

import { clipped } from "./clip.js";
import * as g from "./geometry.js";
import { added, fresh, freeName, ID, itemsOf, namesIn, patched } from "./level.js";
import { isDoorway, landingAt, planOf } from "./plan.js";
import { finishesOf, freeParts, HEADROOM_M, settled } from "./rooms.js";
import { placeOf } from "./things.js";

export const WALL_M = 0.25;
const DOOR_M = { width: 1.5, height: 2.5, thickness: 0.15 };
const WIDEST_DOOR_M = 3; // a wider opening is walled up around a door of the usual width
const NARROWEST_M = 0.8; // that a player gets through
const JAMB_M = 0.25;
const THICKEST_WALL_M = 6;

/** The stretch of an outer room's outline that the mouse means. An opening wins a close call. */
function spanNear(plan, point, reach) {
  const rooms = plan.around(point, reach).filter((room) => !room.parent);
  const far = ({ a, b }) => g.distanceTo(point, a, b);
  const cost = (span) =>
    far(span) - (span.other ? reach / 2 : 0) - (g.encloses(span.room.ring, point) ? 0.001 : 0);
  return g.least(
    rooms.flatMap((room) => plan.spansOf(room)).filter((span) => far(span) <= reach),
    cost,
  );
}

/**
 * What a click does with a tool for doors, or breakable walls: `{ level, ids, says }`, or only
 * `{ says }` if it does nothing. `whole` fills an opening of any width.
 */
export function withDoor(level, kind, point, { reach, step, whole }) {
  const plan = planOf(level);
  const span = spanNear(plan, point, reach);
  if (span?.other) {
    const normal = g.outward(span.a, span.b);
    const doorway = [span.room, span.other].find((room) => isDoorway(room, normal));
    if (doorway) return filled(level, kind, ...middleOf(doorway.ring, normal));
    if (whole || g.distance(span.a, span.b) <= WIDEST_DOOR_M)
      return filled(level, kind, span.a, span.b);
    const walled = withWall(level, span);
    const side = walled && spanNear(planOf(walled), g.nearestOn(point, span.a, span.b), 2 * WALL_M);
    const cut = side && withDoorway(walled, side, point, step);
    if (!cut) return filled(level, kind, span.a, span.b);
    return {
      ...filled(cut.level, kind, ...cut.middle),
      says: "Click to build a wall here with this in it. Shift fills the whole opening.",
    };
  }
  const cut = span && withDoorway(level, span, point, step);
  if (cut)
    return {
      ...filled(cut.level, kind, ...cut.middle),
      says: "Click to cut a doorway and fit this in it.",
    };
  const across = passageAt(plan, point, step);
  if (across) return filled(level, kind, ...across);
  return { says: span ? "There is no room behind this wall yet. Draw one first." : null };
}

/** What a click of the wall tool does: it shuts an opening, or cuts one through a wall. */
export function withWallToggled(level, point, { reach, step }) {
  const span = spanNear(planOf(level), point, reach);
  if (!span) return { says: null };
  if (!span.other) {
    const cut = withDoorway(level, span, point, step);
    if (!cut) return { says: "There is no room behind this wall yet. Draw one first." };
    return { level: cut.level, ids: [cut.id], says: "Click to cut an open doorway." };
  }
  const doorway = [span.room, span.other].find((room) =>
    isDoorway(room, g.outward(span.a, span.b)),
  );
  if (doorway) return { removes: doorway.id, says: "Click to wall up this doorway." };
  return {
    level: withWall(level, span),
    ids: [],
    line: [span.a, span.b],
    says: "Click to put a wall between these rooms.",
  };
}

/** A door or breakable wall from `a` to `b`, as high as the way there. `ground` is for no room. */
export function filled(level, kind, a, b, ground = 0) {
  const plan = planOf(level);
  const [centre, normal] = [g.between(a, b), g.outward(a, b)];
  const isThere = (spec) =>
    ["door", "wall"].includes(spec.kind) &&
    placeOf(spec) &&
    g.distance(placeOf(spec), centre) < WALL_M;
  if (itemsOf(level, "entity").some(isThere)) return { says: "This opening is already filled." };
  const sides = [-1, 1]
    .map((side) => plan.homeOf(g.along(centre, normal, side * 0.02)))
    .filter(Boolean);
  const floor = sides.length ? Math.max(...sides.map((room) => landingAt(room, centre))) : ground;
  const clear = Math.min(...sides.map((room) => room.ceiling)) - floor;
  const height = clear > 0 && clear < Infinity ? clear : DOOR_M.height;
  const yaw = g.mm((g.yawOf(g.sub(b, a)) + 450) % 180) % 180;
  const spec = fresh({
    kind,
    at: g.tidy([centre[0], floor + height / 2, centre[1]]),
    size: g.tidy([g.distance(a, b), height, kind === "door" ? DOOR_M.thickness : WALL_M - 0.05]),
    yaw: yaw || undefined,
    // With no roof to go into, it would hang in the air.
    slide: kind === "door" && sides.some((room) => room.sky) ? [0, -1, 0] : undefined,
  });
  return {
    level: added(level, "entity", spec),
    ids: [spec[ID]],
    says: "Click to fit it to this opening.",
  };
}

/**
 * Takes a strip off one of two rooms that touch: the one that it leaves with no notch, or else the
 * later.
 */
function withWall(level, { a, b, room, other }) {
  const hasCorner = (each, point) => each.ring.some((corner) => g.meets(corner, point));
  const cost = (each) => 3 * each.isStairs - hasCorner(each, a) - hasCorner(each, b);
  const loser = g.least(
    [room, other].sort((p, q) => q.id - p.id),
    cost,
  );
  const [from, to] = loser === room ? [a, b] : [b, a];
  const [way, inward] = [g.heading(from, to), g.outward(to, from)];
  // Past a corner that splays outwards, the strip must go on, or it leaves a spike.
  const end = (point, sign) => {
    const ends =
      hasCorner(loser, point) &&
      !g.encloses(loser.ring, g.along(g.along(point, way, sign * 0.2), inward, -0.01));
    return g.along(point, way, ends ? sign * 2 * WALL_M : 0);
  };
  const [p, q] = [end(from, -1), end(to, 1)];
  const strip = [p, q, g.along(q, inward, WALL_M), g.along(p, inward, WALL_M)].map(g.tidy);
  const [outline] = clipped(loser.outline, { without: [strip] });
  if (!outline) return null;
  return settled(
    patched(level, "room", loser.id, { outline: outline.map(g.tidy) }),
    new Set([loser.id]),
    level,
  );
}

/** The nearest wall of an outer room that a ray meets from outside or, with `own`, from inside. */
function wallAhead(plan, from, way, reach, own = null) {
  const [start, end] = [g.along(from, way, 2 * g.TOUCH_M), g.along(from, way, reach)];
  const rooms = own ? [own] : plan.near(g.boxOf([start, end])).filter((room) => !room.parent);
  const hits = rooms.flatMap((room) =>
    g.edgesOf(room.ring).map(([a, b]) => ({ room, a, b, at: g.crossing(start, end, a, b) })),
  );
  return g.least(
    hits.filter(({ at }) => at),
    ({ at }) => g.distance(from, at),
  );
}

function withDoorway(level, { a, b, room }, point, step) {
  const plan = planOf(level);
  const [way, normal] = [g.heading(a, b), g.outward(a, b)];
  const far = wallAhead(
    plan,
    g.between(a, b, g.clamp(g.shareAlong(point, a, b), 0.01, 0.99)),
    normal,
    THICKEST_WALL_M,
  );
  if (!far) return null;
  const ends = [far.a, far.b].map((end) => g.dot(end, way));
  const [low, high] = [
    Math.max(g.dot(a, way), Math.min(...ends)),
    Math.min(g.dot(b, way), Math.max(...ends)),
  ];
  const width = Math.min(DOOR_M.width, high - low);
  if (width < NARROWEST_M) return null;
  const margin = width / 2 + Math.min(JAMB_M, (high - low - width) / 2);
  const middle =
    g.clamp(g.toStep(g.dot(point, way), step / 2), low + margin, high - margin) - g.dot(a, way);
  const [p, q] = [-1, 1].map((side) => g.along(a, way, middle + (side * width) / 2));
  const farWay = g.sub(far.b, far.a);
  const beyond = (near) =>
    g.along(near, normal, g.cross(g.sub(far.a, near), farWay) / g.cross(normal, farWay));
  const quad = [p, beyond(p), beyond(q), q].map(g.tidy);
  const [outline] = g.isSimple(quad) ? freeParts(plan, quad, null) : [];
  if (!outline) return null;

  const floor = Math.max(landingAt(room, p), landingAt(far.room, far.at));
  const clear = Math.min(room.ceiling, far.room.ceiling) - floor;
  const spec = fresh({
    name: freeName(namesIn(level, "room"), "doorway"),
    outline: outline.map(g.tidy),
    floor,
    ceiling: g.mm(floor + g.clamp(clear, HEADROOM_M, DOOR_M.height)),
    ...finishesOf(room),
  });
  const depth = Math.min(g.distance(p, quad[1]), g.distance(q, quad[2])) / 2;
  return {
    level: added(level, "room", spec),
    id: spec[ID],
    middle: [p, q].map((jamb) => g.along(jamb, normal, depth)),
  };
}

/** The line from jamb to jamb, half way through a doorway. */
function middleOf(ring, normal) {
  const jambs = g
    .edgesOf(ring)
    .sort(
      (p, q) => Math.abs(g.dot(g.heading(...q), normal)) - Math.abs(g.dot(g.heading(...p), normal)),
    );
  return jambs.slice(0, 2).map(([a, b]) => g.between(a, b));
}

/** The line across a narrow room through `point`, or null. */
function passageAt(plan, point, step) {
  const room = plan.roomAt(point, (each) => !each.parent);
  const walls = room ? plan.spansOf(room).filter(({ other }) => !other) : [];
  const lines = walls.flatMap(({ a, b }) => {
    const way = g.heading(a, b);
    const foot = g.along(a, way, g.toStep(g.dot(point, way), step) - g.dot(a, way));
    const far =
      g.liesOn(foot, a, b) && wallAhead(plan, foot, g.outward(b, a), WIDEST_DOOR_M + 0.01, room);
    return far && g.distanceTo(point, foot, far.at) <= Math.max(step, 0.1) ? [[foot, far.at]] : [];
  });
  return g.least(lines, (line) => g.distance(...line));
}
