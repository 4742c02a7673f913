// Moving, turning, copying and removing a selection: a set of ids. A room takes its contents along.

import * as g from "./geometry.js";
import {
  added,
  amended,
  calledIn,
  fresh,
  freeName,
  ID,
  isPoint,
  isTable,
  itemsOf,
  mapped,
  namesIn,
  TABLES,
} from "./level.js";
import { linksOf, withLinksKept } from "./links.js";
import { familyOf, floorAt, planOf } from "./plan.js";
import { settled } from "./rooms.js";
import { carried, facingOf, flat, KINDS, placeOf, thingFrom } from "./things.js";
import { targetsOf } from "./wires.js";

const VECTORS = ["slide", "step", "offset", "direction"];

/** With what is in the rooms, and the doorways between two of them. */
export function withContents(level, ids) {
  const plan = planOf(level);
  const between = linksOf(plan, ids).flatMap(({ room, mouths }) =>
    mouths.every(({ other }) => ids.has(other.id)) ? [room] : [],
  );
  const rooms = [...plan.rooms.filter((room) => ids.has(room.id)).flatMap(familyOf), ...between];
  const all = new Set([...ids, ...rooms.map((room) => room.id)]);
  const box = g.grown(g.boxOf(rooms.flatMap((room) => g.cornersOf(room.box))), g.TOUCH_M);
  for (const spec of itemsOf(level, "entity")) {
    const point = placeOf(spec);
    if (point && g.boxHolds(box, [...point, ...point]) && all.has(plan.homeOf(point)?.id))
      all.add(spec[ID]);
  }
  return all;
}

/** Null for none. */
export function boundsOf(level, ids) {
  const corners = planOf(level).rooms.flatMap((room) =>
    ids.has(room.id) ? g.cornersOf(room.box) : [],
  );
  const things = itemsOf(level, "entity").filter((spec) => ids.has(spec[ID]) && placeOf(spec));
  const points = [...corners, ...things.flatMap((spec) => g.cornersOf(thingFrom(spec).box))];
  return points.length ? g.boxOf(points) : null;
}

/** Turned about `pivot`, then moved. Null if a room would be left with no ground of its own. */
export function arranged(level, ids, { by = [0, 0], degrees = 0, pivot = [0, 0] }) {
  const all = withContents(level, ids);
  const move = (point) => g.add(g.add(pivot, by), g.turned(g.sub(point, pivot), degrees));
  const earlier = planOf(level);
  const roomIds = new Set([...all].filter((id) => earlier.byId.has(id)));
  const moved = mapped(level, "room", (spec) =>
    roomIds.has(spec[ID]) ? movedRoom(spec, move, degrees) : spec,
  );
  const next = roomIds.size ? settled(withLinksKept(moved, all, level), roomIds, level) : moved;
  if (!next) return null;
  const plan = planOf(next);
  return mapped(next, "entity", (spec) => {
    const from = all.has(spec[ID]) && placeOf(spec);
    if (!from) return spec;
    const [was, now] = [earlier.homeOf(from), plan.homeOf(move(from))];
    const hangs = spec.kind === "lamp" && was && now && !was.sky && !now.sky;
    const rise = hangs
      ? now.ceiling - was.ceiling
      : was && now
        ? floorAt(now, move(from)) - floorAt(was, from)
        : 0;
    return turnedThing(carried(spec, move, roomIds.has(was?.id) ? 0 : rise), degrees);
  });
}

function movedRoom(spec, move, degrees) {
  const outline = spec.outline.map((corner) => g.tidy(move(corner)));
  const turns = degrees && isPoint(spec.direction, 2);
  return amended(spec, {
    outline,
    direction: turns ? g.tidy(g.turned(spec.direction, degrees)) : spec.direction,
  });
}

function turnedThing(spec, degrees) {
  if (!degrees) return spec;
  const keys = {};
  for (const key of VECTORS.filter((each) => isPoint(spec[each], 3))) {
    const [x, z] = g.turned(flat(spec[key]), degrees);
    keys[key] = g.tidy([x, spec[key][1], z]);
  }
  if (spec.kind === "trigger") {
    // It is a box along the axes, so only a quarter turn can change it.
    if (isPoint(spec.size, 3) && Math.abs(degrees) % 180 === 90) keys.size = spec.size.toReversed();
  } else if (spec.at && !spec.toward)
    keys.yaw = g.mm((facingOf(spec) + degrees + 360) % 360) || undefined;
  return amended(spec, keys);
}

export function without(level, ids) {
  const all = withContents(level, ids);
  return TABLES.reduce(
    (next, table) => mapped(next, table, (spec) => (all.has(spec[ID]) ? null : spec)),
    level,
  );
}

/**
 * What the clipboard holds: rooms with their heights spelt out, named entities, and their
 * materials.
 */
export function copyOf(level, ids) {
  const all = withContents(level, ids);
  const plan = planOf(level);
  const room = itemsOf(level, "room")
    .map((spec) => all.has(spec[ID]) && plan.byId.get(spec[ID]))
    .filter(Boolean);
  const names = calledIn(itemsOf(level, "entity"));
  const entity = itemsOf(level, "entity").flatMap((spec, at) => {
    const home = all.has(spec[ID]) && placeOf(spec) && (plan.homeOf(placeOf(spec)) ?? null);
    const floor = home && !all.has(home.id) ? floorAt(home, placeOf(spec)) : null;
    return all.has(spec[ID]) ? [{ spec, called: names[at], floor }] : [];
  });
  const rooms = room.map(({ spec, parent, floor, ceiling }) => ({
    spec: all.has(parent?.id) ? spec : { ...spec, floor, ceiling },
    isInner: Boolean(parent) && !all.has(parent.id),
  }));
  const used = [...rooms, ...entity].flatMap(({ spec }) =>
    Object.keys(spec)
      .filter((key) => key.endsWith("material"))
      .map((key) => spec[key]),
  );
  const material = Object.fromEntries(
    Object.entries(level.material ?? {}).filter(([name]) => used.includes(name)),
  );
  return { greylight: 1, box: boundsOf(level, all), rooms, entities: entity, material };
}

export const isCopy = (copy) =>
  copy?.greylight === 1 &&
  isPoint(copy.box, 4) &&
  isTable(copy.material) &&
  Array.isArray(copy.rooms) &&
  copy.rooms.every((room) => room?.spec?.outline?.every?.((p) => isPoint(p, 2))) &&
  Array.isArray(copy.entities) &&
  copy.entities.every((thing) => Object.hasOwn(KINDS, thing?.spec?.kind));

/** `{ level, ids }`, or null if there is no room for it. Wires among the copies join the copies. */
export function pasted(level, copy, by) {
  const move = (point) => g.add(point, by);
  const plan = planOf(level);
  const namer = (table) => {
    const taken = namesIn(level, table);
    return (name) =>
      [...taken.add(freeName(taken, String(name).replace(/[ -]\d+$/, ""), name))].at(-1);
  };
  const [roomName, thingName] = TABLES.map(namer);
  const rooms = [];
  for (const { spec, isInner } of copy.rooms) {
    const room = { ...movedRoom(spec, move, 0), name: spec.name && roomName(spec.name) };
    const host = plan.roomAt(g.centreOf(g.boxOf(room.outline)), (each) => !each.isSolid);
    const isPillar = isInner && spec.floor >= spec.ceiling;
    if (isPillar && !host) return null;
    rooms.push(fresh(isPillar ? { ...room, floor: host.ceiling, ceiling: host.ceiling } : room));
  }

  const wanted = new Set(copy.entities.flatMap(({ spec }) => [spec.key, ...targetsOf(spec)]));
  const named = copy.entities.filter(({ spec, called }) => spec.name || wanted.has(called));
  const renamed = new Map(
    named.map(({ spec, called }) => [called, thingName(spec.name ?? `${spec.kind} 1`)]),
  );
  const here = new Set(calledIn(itemsOf(level, "entity")));
  const follow = (name) => renamed.get(name) ?? (here.has(name) ? name : undefined);
  const things = copy.entities.map(({ spec, called, floor }) => {
    const home = Number.isFinite(floor) && plan.homeOf(move(placeOf(spec)));
    const targets = targetsOf(spec).map(follow).filter(Boolean);
    const keys = {
      name: renamed.get(called),
      key: follow(spec.key),
      target: targets.length > 1 ? targets : targets[0],
    };
    return fresh({
      ...carried(spec, move, home ? floorAt(home, move(placeOf(spec))) - floor : 0),
      ...keys,
    });
  });

  let next = added(added(level, "room", ...rooms), "entity", ...things);
  if (Object.keys(copy.material).length)
    next = { ...next, material: { ...copy.material, ...level.material } };
  next = settled(next, new Set(rooms.map((spec) => spec[ID])), level);
  return next && { level: next, ids: [...rooms, ...things].map((spec) => spec[ID]) };
}
