// Moving, adding and removing corners and walls. Each gives a level, or null if there can be none.

import * as g from "./geometry.js";
import { amended, ID, mapped, patched } from "./level.js";
import { isDoorway, planOf } from "./plan.js";
import { settled } from "./rooms.js";
import { carried, facingOf, placeOf, sizeOf } from "./things.js";

const MOUNTED_M = 0.2; // what is this near to a wall is on it

const touching = (plan, points) => plan.near(g.grown(g.boxOf(points), g.TOUCH_M));

/** `outlines` maps a room's id to its new one. */
function reshaped(level, outlines) {
  const rings = new Map([...outlines].map(([id, ring]) => [id, ring.map(g.tidy)]));
  const plan = planOf(level);
  const isTurned = (id, ring) => g.signedArea(ring) * g.signedArea(plan.byId.get(id).outline) < 0;
  if ([...rings].some(([id, ring]) => !g.isSimple(ring) || isTurned(id, ring))) return null;
  const next = mapped(level, "room", (spec) =>
    rings.has(spec[ID]) ? amended(spec, { outline: rings.get(spec[ID]) }) : spec,
  );
  return settled(next, new Set(rings.keys()), level);
}

/** Every room that has this corner follows it, and so does what touches its two walls. */
export function withCornerMoved(level, { id, point }, to, alone = false) {
  const plan = planOf(level);
  const room = plan.byId.get(id);
  const walls = (each) =>
    g.edgesOf(each.outline).filter((wall) => wall.some((end) => g.meets(end, point)));
  const sharers = alone ? [room] : touching(plan, [point]);
  const pivots = sharers
    .flatMap(walls)
    .flat()
    .filter((end) => !g.meets(end, point));
  const follow = (corner) => {
    if (g.meets(corner, point)) return to;
    const isFixed = alone || pivots.some((pivot) => g.meets(pivot, corner));
    const pivot = !isFixed && pivots.find((each) => g.liesOn(corner, each, point));
    return pivot ? g.between(pivot, to, g.shareAlong(corner, pivot, point)) : corner;
  };
  // A neighbour's wall that runs past the corner bends with it, from where the two walls part.
  const bend = ([a, b]) => {
    if (!g.liesOn(point, a, b)) return [a];
    const joints = [point, ...pivots].filter(
      (p) => g.liesOn(p, a, b) && !g.meets(p, a) && !g.meets(p, b),
    );
    return [a, ...joints.sort((p, q) => g.shareAlong(p, a, b) - g.shareAlong(q, a, b))];
  };
  const outlines = new Map();
  for (const { id: each, outline } of alone ? [room] : touching(plan, [point, ...pivots])) {
    const ring = g.edgesOf(outline).flatMap(bend);
    const moved = ring.map(follow);
    if (moved.every((corner, at) => corner === ring[at])) continue;
    const own = outline.map(follow);
    outlines.set(
      each,
      g.straightened(moved, (corner) => own.some((p) => g.meets(p, corner))),
    );
  }
  return reshaped(level, outlines);
}

/** The walls that move with a-b: those that run along it, and through a doorway the far side too. */
export function joinedWalls(plan, { id, a, b }, alone = false) {
  const walls = [{ id, a, b }];
  const normal = g.outward(a, b);
  const take = (room, [c, d]) => {
    if (walls.some((wall) => wall.id === room.id && g.meets(wall.a, c) && g.meets(wall.b, d)))
      return;
    walls.push({ id: room.id, a: c, b: d });
  };
  for (const wall of alone ? [] : walls) {
    for (const room of touching(plan, [wall.a, wall.b])) {
      const edges = g.edgesOf(room.outline);
      const shared = edges.filter(([c, d]) => g.sharedStretch(wall.a, wall.b, c, d));
      const isThrough =
        shared.length &&
        isDoorway(room, normal) &&
        plan.spansOf(room).filter((s) => s.other).length > 1;
      const isParallel = ([c, d]) => Math.abs(g.dot(g.heading(c, d), normal)) < 0.3;
      for (const edge of isThrough ? edges.filter(isParallel) : shared) take(room, edge);
    }
  }
  return walls;
}

/** Part of a split wall comes out as a bay. Doors, switches and signs go along. */
export function withWallsMoved(level, walls, by) {
  const plan = planOf(level);
  const outlines = new Map();
  for (const id of new Set(walls.map((wall) => wall.id))) {
    const { outline } = plan.byId.get(id);
    const own = walls.filter((wall) => wall.id === id);
    const moves = g
      .edgesOf(outline)
      .map(([a, b]) => own.some((wall) => g.meets(wall.a, a) && g.meets(wall.b, b)));
    const ring = outline.flatMap((corner, at) => {
      const [comes, goes] = [moves.at(at - 1), moves[at]];
      if (!comes && !goes) return [corner];
      const moved = g.add(corner, by);
      const isSplit =
        comes !== goes && g.liesOn(corner, outline.at(at - 1), outline[(at + 1) % outline.length]);
      return isSplit ? (goes ? [corner, moved] : [moved, corner]) : [moved];
    });
    outlines.set(
      id,
      g.straightened(ring, () => true),
    );
  }
  const next = reshaped(level, outlines);
  return next && mapped(next, "entity", (spec) => goingAlong(spec, walls, by));
}

/** What is on a wall moves with it, and a door that ends at one stretches. */
function goingAlong(spec, walls, by) {
  const point = placeOf(spec);
  const isNear = (spot, reach) => walls.some(({ a, b }) => g.distanceTo(spot, a, b) <= reach);
  if (!point) return spec;
  if (isNear(point, MOUNTED_M)) return carried(spec, (spot) => g.add(spot, by));
  if (!["door", "wall"].includes(spec.kind)) return spec;
  const size = sizeOf(spec);
  const axis = size[0] >= size[2] ? 0 : 2;
  const way = g.turned(axis ? [0, 1] : [1, 0], facingOf(spec));
  const side = [-1, 1].find((each) =>
    isNear(g.along(point, way, (each * size[axis]) / 2), g.TOUCH_M),
  );
  const far = g.dot(by, way);
  if (!side || size[axis] + side * far < MOUNTED_M) return spec;
  const moved = carried(spec, (spot) => g.along(spot, way, far / 2));
  return { ...moved, size: size.with(axis, g.mm(size[axis] + side * far)) };
}

export function withWallSplit(level, { id, a, b }, point) {
  if (g.meets(point, a) || g.meets(point, b)) return null;
  const { outline } = planOf(level).byId.get(id);
  const split = outline.flatMap((corner) =>
    g.meets(corner, a) ? [corner, g.tidy(point)] : [corner],
  );
  return patched(level, "room", id, { outline: split });
}

export function withoutCorner(level, { id, point }) {
  const { outline } = planOf(level).byId.get(id);
  return reshaped(level, new Map([[id, outline.filter((corner) => !g.meets(corner, point))]]));
}
