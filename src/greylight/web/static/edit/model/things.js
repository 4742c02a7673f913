// Entities as the map knows them: where they are, what ground they cover, and how each is placed.

import * as g from "./geometry.js";
import {
  added,
  amended,
  calledIn,
  fresh,
  freeName,
  ID,
  isPoint,
  itemsOf,
  namesIn,
} from "./level.js";
import { floorAt, planOf } from "./plan.js";

/**
 * `rise` is from the floor to `at`. `size` is schema.py's default, for a kind that covers ground.
 */
export const KINDS = {
  spawn: { color: "#7fd4ff", rise: 0, turns: true },
  lamp: { color: "#fff3d6", rise: 2.5 },
  prop: { color: "#b9a88f", rise: 0.5, size: [1, 1, 1], turns: true },
  key: { color: "#ffc832", rise: 1 },
  switch: { color: "#ff5a1f", rise: 1.3, turns: true },
  trigger: { color: "#c79bff", rise: 1, size: [2, 2, 2] },
  lift: { color: "#e6cf6a", rise: 0.1, size: [2, 0.2, 2], turns: true },
  wall: { color: "#d98d6a", rise: 1.25, size: [1.5, 2.5, 0.2], turns: true },
  health: { color: "#ff7d8a", rise: 0.15 },
  ammo: { color: "#b7c96a", rise: 0.15 },
  goal: { color: "#3dff9a", rise: 1, size: [1.6, 2, 1.6] },
  door: { color: "#6fb1ff", rise: 1.2, size: [1.2, 2.4, 0.2], turns: true },
};
const UNKNOWN = { color: "#a9adb6", rise: 0 };
const PLACES = ["at", "from", "to", "toward"];
const BELOW_CEILING_M = 0.5;
const OFF_WALL_M = 0.05;
const LIFT_TRIP_M = 2;
const MOST_SHOWN = 128; // of a row of props

export const flat = (point) => [point[0], point.at(-1)];

/** Null where a draft gives it no place. */
export function placeOf({ at, from, to }) {
  if (isPoint(at, 3)) return flat(at);
  return isPoint(from, 3) && isPoint(to, 3) ? g.between(flat(from), flat(to)) : null;
}

export function sizeOf({ kind, size }) {
  if (!KINDS[kind]?.size) return null;
  return Number.isFinite(size) ? [size, size, size] : isPoint(size, 3) ? size : KINDS[kind].size;
}

/** The height of its lowest point, near enough. */
export function footOf(spec) {
  if (isPoint(spec.at, 3)) return spec.at[1] - (sizeOf(spec)?.[1] ?? 0) / 2;
  return Math.min(spec.from[1], spec.to[1]);
}

export function facingOf(spec) {
  if (Array.isArray(spec.toward) && placeOf(spec))
    return g.yawOf(g.sub(flat(spec.toward), placeOf(spec))) || 0;
  return Number.isFinite(spec.yaw) ? spec.yaw : 0;
}

/** A level's colour as "#rrggbb", or null. */
export function hexOf(color) {
  if (isPoint(color, 3)) {
    const encoded = (v) => (v <= 0.0031308 ? 12.92 * v : 1.055 * v ** (1 / 2.4) - 0.055);
    const byte = (v) =>
      Math.round(255 * encoded(g.clamp(v, 0, 1)))
        .toString(16)
        .padStart(2, "0");
    return `#${color.map(byte).join("")}`;
  }
  if (/^#[0-9a-f]{3}$/i.test(color)) return color.replace(/\w/g, "$&$&").toLowerCase();
  return /^#[0-9a-f]{6}$/i.test(color) ? color.toLowerCase() : null;
}

/** With each of its places moved by `move([x, z])`, and raised by `rise`. */
export function carried(spec, move, rise = 0) {
  const keys = PLACES.filter((key) => isPoint(spec[key], 3) || isPoint(spec[key], 2));
  const moved = (point) => {
    const [x, z] = move(flat(point));
    return g.tidy(point.length === 3 ? [x, point[1] + rise, z] : [x, z]);
  };
  return amended(spec, Object.fromEntries(keys.map((key) => [key, moved(spec[key])])));
}

const shapes = new WeakMap();
let last = {};

/** The file's entities, then `others`, the imported and placed ones, which have ids like "@name". */
export function thingsOf(level, others) {
  const specs = itemsOf(level, "entity");
  if (last.specs === specs && last.others === others) return last.things;
  const names = calledIn(specs);
  const own = specs.map((spec, at) => ({ id: spec[ID], name: names[at], ...thingFrom(spec) }));
  const taken = namesIn(level, "entity");
  const foreign = others.filter(({ name }) => !taken.has(name)).map(otherThing);
  last = { specs, others, things: [...own, ...foreign].filter(({ point }) => point) };
  return last.things;
}

function otherThing(other) {
  if (!shapes.has(other)) {
    const { name, kind, at, size, yaw, color, key, targets } = other;
    const spec = { kind, at, size, color, key, target: targets, yaw: KINDS[kind]?.size ? 0 : yaw };
    shapes.set(other, { id: `@${name}`, name, other, ...thingFrom(spec) });
  }
  return shapes.get(other);
}

export function thingFrom(spec) {
  if (!shapes.has(spec)) {
    const [point, usual] = [
      placeOf(spec),
      Object.hasOwn(KINDS, spec.kind) ? KINDS[spec.kind] : UNKNOWN,
    ];
    const rings = point ? footprintsOf(spec, point) : [];
    const color = (spec.kind !== "prop" && hexOf(spec.color)) || usual.color;
    shapes.set(spec, {
      spec,
      kind: spec.kind,
      point,
      rings,
      color,
      box: point && g.boxOf([point, ...rings.flat()]),
    });
  }
  return shapes.get(spec);
}

function footprintsOf(spec, point) {
  const size = sizeOf(spec);
  if (!size) return [];
  let ring = g.rectangle([-size[0] / 2, -size[2] / 2], [size[0] / 2, size[2] / 2]);
  if (["cylinder", "sphere"].includes(spec.shape) || spec.kind === "goal") {
    ring = Array.from({ length: 24 }, (_, at) => g.turned([0.5, 0], at * 15)).map(([x, z]) => [
      x * size[0],
      z * size[2],
    ]);
  }
  ring = ring.map((corner) => g.add(point, g.turned(corner, facingOf(spec))));
  if (!spec.at) {
    const [a, b] = [flat(spec.from), flat(spec.to)];
    const side = g.times(g.outward(a, b), (Number.isFinite(spec.size) ? spec.size : 0.05) / 2);
    ring = [g.add(a, side), g.add(b, side), g.sub(b, side), g.sub(a, side)];
  }
  const count = isPoint(spec.step, 3) && spec.repeat > 1 ? Math.min(spec.repeat, MOST_SHOWN) : 1;
  return Array.from({ length: count }, (_, at) =>
    at ? ring.map((p) => g.along(p, flat(spec.step), at)) : ring,
  );
}

/**
 * The level with a new entity, as `{ level, ids }`. `dragged` is where the mouse went from `point`:
 * the far corner of a box, or a place to face. `ground` is the floor's height outside every room.
 */
export function withThing(level, kind, point, { dragged = null, ground = 0, reach = 0 }) {
  const plan = planOf(level);
  const { size, rise, turns } = KINDS[kind];
  const keys = {};
  if (dragged && size) {
    const [width, depth] = g.extentOf(g.boxOf([point, dragged]));
    if (width && depth)
      [keys.size, point] = [g.tidy([width, size[1], depth]), g.between(point, dragged)];
  } else if (dragged && turns)
    keys.yaw = (g.toStep(g.yawOf(g.sub(dragged, point)), 15) + 360) % 360 || undefined;
  else if (kind === "switch") {
    const walls = plan
      .around(point, reach)
      .flatMap((room) => plan.spansOf(room))
      .filter(({ other }) => !other);
    const wall = g.least(walls, ({ a, b }) => g.distanceTo(point, a, b));
    if (wall && g.distanceTo(point, wall.a, wall.b) <= reach) {
      const facing = g.times(g.outward(wall.a, wall.b), wall.room.isSolid ? 1 : -1);
      point = g.along(g.nearestOn(point, wall.a, wall.b), facing, OFF_WALL_M);
      keys.yaw = g.mm((g.yawOf(facing) + 360) % 360) || undefined;
    }
  }
  const room = plan.homeOf(point);
  const floor = room ? floorAt(room, point) : ground;
  const hangs = kind === "lamp" && room && !room.sky;
  const y = hangs
    ? Math.max(room.ceiling - BELOW_CEILING_M, (floor + room.ceiling) / 2)
    : floor + rise;
  if (kind === "lift")
    keys.to = g.tidy([
      point[0],
      liftTop(plan, point, keys.size ?? size, floor) - size[1] / 2,
      point[1],
    ]);
  if (kind === "wall") keys.size ??= size;
  // Messages use a key's name: "Locked: it needs the key".
  const name = kind === "key" ? freeName(namesIn(level, "entity"), "key", "key") : undefined;
  const spec = fresh({ name, kind, at: g.tidy([point[0], y, point[1]]), ...keys });
  return { level: added(level, "entity", spec), ids: [spec[ID]] };
}

/** The highest floor beside a lift, which is where it will be wanted. */
function liftTop(plan, point, size, floor) {
  const beside = [
    [1, 0],
    [-1, 0],
    [0, 1],
    [0, -1],
  ].map(([x, z]) => g.add(point, [x * (size[0] / 2 + 0.3), z * (size[2] / 2 + 0.3)]));
  const top = Math.max(floor, ...beside.map((spot) => plan.homeOf(spot)?.top ?? floor));
  return top > floor + 0.5 ? top : floor + LIFT_TRIP_M;
}
