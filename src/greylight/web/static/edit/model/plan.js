// What follows from a level's rooms: which lies in which, their true heights, and where they meet.
// plan.py is the authority. This is the same reckoning, quick enough to follow the mouse.

import { holds } from "./clip.js";
import * as g from "./geometry.js";
import { calledIn, ID, isPoint, itemsOf } from "./level.js";

export const HEIGHT_M = 3; // of a room that gives no ceiling
const DOORWAY_M = 0.8; // a room no deeper than this is a way through a wall
const CELL_M = 8;
const MOST_CELLS = 256; // a room that covers more is looked at by every search

const plans = new WeakMap();
const shapes = new WeakMap();

export function planOf(level) {
  const specs = itemsOf(level, "room");
  if (!plans.has(specs)) plans.set(specs, new Plan(specs));
  return plans.get(specs);
}

/**
 * `outline` is the file's without repeats, and `ring` is that wound, with only the corners that turn.
 * `memo` keeps what was worked out about it, since most outlines outlast an edit.
 * Null for one that cannot be drawn: a draft may hold anything.
 */
function shapeOf(outline) {
  if (!Array.isArray(outline)) return null;
  if (!shapes.has(outline)) {
    const isSound = outline.length >= 3 && outline.every((point) => isPoint(point, 2));
    const corners = isSound
      ? outline.filter((point, at) => !g.meets(point, outline[(at + 1) % outline.length]))
      : [];
    const ring = g.wound(g.straightened(corners));
    const shape = ring.length >= 3 && {
      outline: corners,
      ring,
      area: g.areaOf(ring),
      box: g.boxOf(ring),
      memo: {},
    };
    shapes.set(outline, shape || null);
  }
  return shapes.get(outline);
}

const number = (value, otherwise) => (Number.isFinite(value) ? value : otherwise);

class Plan {
  /** Largest first, so that each comes after the room around it. */
  rooms = [];
  byId = new Map();
  #cells = new Map();
  #vast = [];

  constructor(specs) {
    const names = calledIn(specs);
    specs.forEach((spec, index) => {
      const shape = shapeOf(spec.outline);
      if (!shape) return;
      const { outline, ring, area, box, memo } = shape;
      this.rooms.push({
        id: spec[ID],
        spec,
        name: names[index],
        outline,
        ring,
        area,
        box,
        memo,
        children: [],
      });
    });
    this.rooms.sort((a, b) => b.area - a.area);
    this.rooms.forEach((room, rank) => {
      room.rank = rank;
      this.#settle(
        room,
        this.near(room.box).findLast((other) => isInside(room, other)),
      );
      this.byId.set(room.id, room);
      const keys = cellsOf(room.box);
      if (!keys) this.#vast.push(room);
      for (const key of keys ?? [])
        (this.#cells.get(key) ?? this.#cells.set(key, []).get(key)).push(room);
    });
  }

  #settle(room, parent = null) {
    const { spec } = room;
    parent?.children.push(room);
    room.parent = parent;
    room.floor = number(spec.floor, parent?.floor ?? 0);
    room.isStairs = spec.steps >= 1 && Number.isFinite(spec.rise_to) && isPoint(spec.direction, 2);
    room.top = room.isStairs ? Math.max(room.floor, spec.rise_to) : room.floor;
    room.ceiling = number(spec.ceiling, parent?.ceiling ?? room.top + HEIGHT_M);
    room.sky = spec.sky ?? parent?.sky ?? false;
    room.isSolid = room.floor >= room.ceiling;
  }

  /** The rooms whose boxes meet `box`, largest first. */
  near(box) {
    const keys = cellsOf(box);
    if (!keys)
      return this.rooms.filter((room) => this.byId.has(room.id) && g.boxesMeet(room.box, box));
    const found = this.#vast.filter((room) => g.boxesMeet(room.box, box));
    for (const key of keys) {
      for (const room of this.#cells.get(key) ?? []) {
        if (g.boxesMeet(room.box, box) && !found.includes(room)) found.push(room);
      }
    }
    return found.sort((a, b) => a.rank - b.rank);
  }

  around(point, reach) {
    return this.near(g.grown([...point, ...point], reach));
  }

  /** The innermost room at a point. */
  roomAt(point, isWanted = () => true) {
    return this.around(point, 0).findLast((room) => isWanted(room) && g.encloses(room.ring, point));
  }

  /** The room that something at `point` stands in, even on its very edge. */
  homeOf(point) {
    const isOpen = (room) => !room.isSolid;
    const touches = (room) => isOpen(room) && g.distanceToRing(point, room.ring) <= g.TOUCH_M;
    return this.roomAt(point, isOpen) ?? this.around(point, g.TOUCH_M).find(touches);
  }

  /** A room's outline in stretches `{ a, b, room, other }`. `other` adjoins it there, or is null. */
  spansOf(room) {
    if (room.spans) return room.spans;
    const others = this.near(g.grown(room.box, g.TOUCH_M)).filter(
      (other) => other !== room && other.parent === room.parent,
    );
    const { memo } = room;
    if (
      memo.rings?.length !== others.length ||
      others.some(({ ring }, at) => ring !== memo.rings[at])
    ) {
      memo.rings = others.map(({ ring }) => ring);
      memo.stretches = stretchesOf(room.ring, memo.rings);
    }
    return (room.spans = memo.stretches.map(([a, b, at]) => ({
      a,
      b,
      room,
      other: others[at] ?? null,
    })));
  }
}

/** `[a, b, which of the others runs along there or -1]` all round a ring. */
function stretchesOf(ring, others) {
  return g.edgesOf(ring).flatMap(([a, b]) => {
    const [way, length] = [g.heading(a, b), g.distance(a, b)];
    const shared = others.flatMap((other, at) =>
      g.edgesOf(other).flatMap(([c, d]) => {
        const stretch = g.dot(way, g.sub(d, c)) < 0 && g.sharedStretch(a, b, c, d);
        return stretch ? [[...stretch, at]] : [];
      }),
    );
    const spans = [];
    let reached = 0;
    const reach = (far, other) => {
      if (far - reached <= 2 * g.TOUCH_M) return;
      spans.push([g.along(a, way, reached), g.along(a, way, far), other]);
      reached = far;
    };
    for (const [from, to, other] of shared.sort((p, q) => p[0] - q[0])) {
      reach(from, -1);
      reach(to, other);
    }
    reach(length, -1);
    return spans;
  });
}

function isInside(room, other) {
  if (other.area <= room.area + 1e-6 || !g.boxHolds(g.grown(other.box, g.TOUCH_M), room.box))
    return false;
  const known = (room.memo.inside ??= new WeakMap());
  if (!known.has(other.ring)) known.set(other.ring, holds(other.ring, room.ring));
  return known.get(other.ring);
}

function cellsOf(box) {
  const [x0, z0, x1, z1] = box.map((metres) => Math.floor(metres / CELL_M));
  if (!((x1 - x0 + 1) * (z1 - z0 + 1) <= MOST_CELLS)) return null;
  const keys = [];
  for (let x = x0; x <= x1; x++) for (let z = z0; z <= z1; z++) keys.push(x * 65536 + z);
  return keys;
}

export const familyOf = (room) => [room, ...room.children.flatMap(familyOf)];
export const rootOf = (room) => (room.parent ? rootOf(room.parent) : room);

/** The way up a flight, and how far along it the flight starts and ends. */
export function flightOf({ spec, ring }) {
  const way = g.heading([0, 0], spec.direction);
  const reaches = ring.map((point) => g.dot(point, way));
  return { way, start: Math.min(...reaches), end: Math.max(...reaches) };
}

export function floorAt(room, point) {
  if (!room.isStairs) return room.floor;
  const { way, start, end } = flightOf(room);
  const { steps, rise_to } = room.spec;
  const tread = g.clamp(
    Math.ceil(((g.dot(point, way) - start) / (end - start || 1)) * steps),
    1,
    steps,
  );
  return room.floor + ((rise_to - room.floor) * tread) / steps;
}

/**
 * The height at which a neighbour meets this room at `point`: for a flight, that of its nearer end.
 */
export function landingAt(room, point) {
  if (!room.isStairs) return room.floor;
  const { way, start, end } = flightOf(room);
  return g.dot(point, way) > (start + end) / 2 ? room.spec.rise_to : room.floor;
}

/** Whether it is a thin, four-cornered way through a wall that faces `normal`. */
export function isDoorway(room, normal) {
  const depths = room.ring.map((point) => g.dot(point, normal));
  const isThin = Math.max(...depths) - Math.min(...depths) <= DOORWAY_M;
  return isThin && room.ring.length === 4 && !room.parent && !room.isStairs;
}
