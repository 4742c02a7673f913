// Making rooms, and keeping them lawful: two rooms may touch or nest, and never partly overlap.

import { clipped, holds, overlap } from "./clip.js";
import * as g from "./geometry.js";
import { added, amended, fresh, freeName, ID, mapped, namesIn, patched } from "./level.js";
import { familyOf, HEIGHT_M, isDoorway, landingAt, planOf } from "./plan.js";

const RISER_M = 0.2;
export const HEADROOM_M = 2;
const PLATFORM_M = 0.25; // low enough to walk onto, high enough to be seen
const SLOPE = 0.5; // of a flight that has no landing to aim for
const NEIGHBOURHOOD_M = 16;
const BEYOND_M = 0.05;
const FINISHES = ["floor_material", "wall_material", "ceiling_material", "color"];

export const finishesOf = ({ spec }) => Object.fromEntries(FINISHES.map((key) => [key, spec[key]]));
export const stepsFor = (rise) => g.clamp(Math.round(Math.abs(rise) / RISER_M), 1, 256);

/**
 * What is left of `ring` in `host`, or outside every room for null, beside the rooms already there.
 */
export function freeParts(plan, ring, host, isIgnored = () => false) {
  const rivals = plan
    .near(g.boxOf(ring))
    .filter((room) => room.parent === host && !isIgnored(room) && overlap(room.ring, ring));
  const parts = clipped(ring, { within: host?.ring, without: rivals.map((room) => room.ring) });
  return parts.filter((part) => !host || g.areaOf(part) < host.area - 0.01);
}

/**
 * The level with a "room", "pillar" or "stairs" drawn in it, as `{ level, ids, rings }`.
 * `dragged` is the way that the mouse went, which is the way up for stairs that join nothing.
 */
export function withRoom(level, sort, ring, dragged = [1, 0]) {
  const plan = planOf(level);
  const host = g.isSimple(ring) ? hostFor(plan, sort, ring) : undefined;
  const rings = host === undefined ? [] : freeParts(plan, ring, host);
  const taken = namesIn(level, "room");
  const specs = rings.map((outline) => {
    const name = freeName(taken, sort === "room" && host ? "platform" : sort);
    taken.add(name);
    return fresh({
      name,
      outline: outline.map(g.tidy),
      ...MAKERS[sort](plan, outline, host, dragged),
    });
  });
  return { level: added(level, "room", ...specs), ids: specs.map((spec) => spec[ID]), rings };
}

/** The room to draw in: null for none, undefined if this cannot be drawn here. */
function hostFor(plan, sort, ring) {
  const box = g.boxOf(ring);
  const around = plan.near(box).findLast((room) => holds(room.ring, ring));
  if (around) return around.isSolid ? undefined : around;
  if (sort === "room") return null;
  const under = plan.roomAt(g.centreOf(box), (room) => !room.isSolid);
  return under ?? (sort === "stairs" ? null : undefined);
}

const MAKERS = {
  room: (plan, ring, host) =>
    host
      ? { floor: g.mm(Math.min(host.top + PLATFORM_M, host.ceiling)) }
      : likeNeighbour(plan, ring),
  // With both heights its own, it stays solid whatever becomes of the room around it.
  pillar: (plan, ring, host) => ({ floor: host.ceiling, ceiling: host.ceiling }),
  stairs,
};

/** The heights, sky and materials of the room that shares most wall with `ring`, or is nearest. */
function likeNeighbour(plan, ring) {
  const box = g.boxOf(ring);
  const contacts = plan.near(g.grown(box, NEIGHBOURHOOD_M)).flatMap((room) => {
    if (room.parent) return [];
    const shared = g.edgesOf(ring).flatMap(([a, b]) =>
      g.edgesOf(room.ring).flatMap(([c, d]) => {
        const [from, to] = g.sharedStretch(a, b, c, d) ?? [0, 0];
        return to
          ? [{ room, cost: from - to, at: g.along(a, g.heading(a, b), (from + to) / 2) }]
          : [];
      }),
    );
    const gaps = [
      ...ring.map((p) => g.distanceToRing(p, room.ring)),
      ...room.ring.map((p) => g.distanceToRing(p, ring)),
    ];
    return [...shared, { room, cost: Math.min(...gaps), at: g.centreOf(box) }];
  });
  const { room, at } = g.least(contacts, ({ cost }) => cost) ?? {};
  if (!room) return { floor: 0, ceiling: HEIGHT_M };
  const floor = landingAt(room, at);
  const isLow = g.edgesOf(room.ring).some(([a, b]) => isDoorway(room, g.outward(a, b)));
  const height = isLow ? HEIGHT_M : room.ceiling - room.top;
  return { floor, ceiling: g.mm(floor + height), sky: room.sky || undefined, ...finishesOf(room) };
}

function stairs(plan, ring, host, dragged) {
  const box = g.boxOf(ring);
  const [centre, extent] = [g.centreOf(box), g.extentOf(box)];
  const usual = host ? { floor: host.floor, ceiling: host.ceiling } : likeNeighbour(plan, ring);
  const flights = (extent[0] >= extent[1] ? [0, 1] : [1, 0]).map((axis) => {
    const way = [0, 1].map((each) => (each === axis ? Math.sign(dragged[axis]) || 1 : 0));
    const [foot, head] = [-1, 1].map((side) => {
      const point = g.along(centre, way, side * (extent[axis] / 2 + BEYOND_M));
      const room = plan.roomAt(point, (each) => !each.isSolid);
      return room && landingAt(room, point);
    });
    return { way, length: extent[axis], foot, head };
  });
  const joining = flights.find(({ foot, head }) => Math.abs(foot - head) > 0.01);
  const leaving =
    !host && flights.find(({ foot, head }) => (foot === undefined) !== (head === undefined));
  let { way, length, foot, head } = joining || leaving || flights[0];
  if (joining ? head < foot : leaving && foot === undefined)
    [way, foot, head] = [g.times(way, -1), head, foot];
  foot ??= usual.floor;
  if (!joining) {
    const room = host ? host.ceiling - HEADROOM_M - foot : Infinity;
    head = foot + Math.max(PLATFORM_M, g.toStep(Math.min(length * SLOPE, room), PLATFORM_M));
  }
  const flight = {
    floor: foot,
    steps: stepsFor(head - foot),
    rise_to: g.mm(head),
    direction: g.tidy(way),
  };
  if (!host) return { ...usual, ...flight, ceiling: g.mm(head + usual.ceiling - usual.floor) };
  return host.ceiling - head < HEADROOM_M
    ? { ...flight, ceiling: g.mm(head + HEADROOM_M) }
    : flight;
}

/**
 * `level`, in which the rooms `ids` were just moved or reshaped, with each cut to fit where it is.
 * `before` is the level as it was: what was inside a room then is kept inside one.
 */
export function settled(level, ids, before) {
  const earlier = planOf(before);
  const rooms = planOf(level).rooms.filter((room) => ids.has(room.id));
  const inner = rooms.flatMap((room) => familyOf(earlier.byId.get(room.id) ?? room));
  for (const id of new Set([...rooms, ...inner].map((room) => room.id))) {
    const plan = planOf(level);
    const [room, was] = [plan.byId.get(id), earlier.byId.get(id)];
    if (!room) continue;
    const isStranded = was?.parent && !room.parent && (room.isSolid || was.isSolid || !ids.has(id));
    if (
      !isStranded &&
      !plan.near(g.grown(room.box, -g.TOUCH_M)).some((other) => clash(room, other))
    )
      continue;

    const own = new Set(familyOf(was ?? room).map((each) => each.id));
    const canHost = (other) => !own.has(other.id) && !other.isSolid && other.area > room.area;
    const stays = !ids.has(id) || ids.has(was?.parent?.id);
    const formerHost = plan.byId.get(was?.parent?.id);
    const host =
      (was?.parent && (stays ? formerHost : plan.roomAt(g.centreOf(room.box), canHost))) || null;
    const [part] =
      host || !isStranded ? freeParts(plan, room.outline, host, (other) => own.has(other.id)) : [];
    if (part) level = patched(level, "room", id, { outline: part.map(g.tidy) });
    else if (was?.parent && stays)
      level = mapped(level, "room", (spec) => (spec[ID] === id ? null : spec));
    else return null;
  }
  return withHeightsKept(level, before, ids);
}

function clash(room, other) {
  if (other === room || !overlap(room.ring, other.ring)) return false;
  return holds(room.ring, other.ring) === holds(other.ring, room.ring);
}

/**
 * A room that has come into another, or out of one, would take other heights unless it says its
 * own.
 */
function withHeightsKept(level, before, ids) {
  const [plan, earlier] = [planOf(level), planOf(before)];
  return mapped(level, "room", (spec) => {
    const [room, was] = [plan.byId.get(spec[ID]), earlier.byId.get(spec[ID])];
    if (!room || !was || room.parent?.id === was.parent?.id) return spec;
    if (was.isSolid && room.parent)
      return amended(spec, { floor: room.parent.ceiling, ceiling: room.parent.ceiling });
    const isSound = room.ceiling > room.top && (ids.has(room.id) || room.floor === was.floor);
    return isSound ? spec : amended(spec, { floor: was.floor, ceiling: was.ceiling });
  });
}
