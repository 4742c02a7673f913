// Changing rooms' keys, so that what stands on a floor or hangs from a ceiling stays there.

import * as g from "./geometry.js";
import { amended, ID, mapped } from "./level.js";
import { flightOf, floorAt, planOf } from "./plan.js";
import { HEADROOM_M, stepsFor } from "./rooms.js";
import { carried, placeOf, sizeOf } from "./things.js";

const HANGING_M = 1; // a lamp this near to the ceiling hangs from it
const BEYOND_M = 0.05;
const near = (a, b) => Math.abs(a - b) < 0.011;

/** `keysFor(room)` gives the new keys of each room in `ids`. */
export function withRoomKeys(level, ids, keysFor) {
  const earlier = planOf(level);
  let next = mapped(level, "room", (spec) => {
    const room = ids.has(spec[ID]) && earlier.byId.get(spec[ID]);
    return room ? amended(spec, withHeadroom(room, keysFor(room))) : spec;
  });
  const plan = planOf(next);
  next = mapped(next, "room", (spec) => {
    const was = !ids.has(spec[ID]) && earlier.byId.get(spec[ID]);
    const keys = was && following(was, ids, earlier, plan);
    return keys ? amended(spec, keys) : spec;
  });
  return mapped(next, "entity", (spec) => reseated(spec, earlier, planOf(next)));
}

/** A floor that is raised near to the ceiling of an outer room takes the ceiling up with it. */
function withHeadroom(room, keys) {
  const { floor = room.floor, rise_to = floor } = { ...room.spec, ...keys };
  const top = Math.max(floor, rise_to);
  const isPressed =
    top > room.top && room.ceiling - top < HEADROOM_M && room.spec.ceiling !== undefined;
  if (room.parent || !isPressed || "ceiling" in keys) return keys;
  return { ...keys, ceiling: g.mm(room.ceiling + top - room.top) };
}

/**
 * New keys for a room in a changed one, for a flight that leads to one, or for a doorway beside
 * one.
 */
function following(was, ids, earlier, plan) {
  let changed = was.parent;
  while (changed && !ids.has(changed.id)) changed = changed.parent;
  const { floor, ceiling, rise_to } = was.spec;
  if (changed) {
    const now = plan.byId.get(changed.id);
    const [rise, lift] = [now.floor - changed.floor, now.ceiling - changed.ceiling];
    const shifted = (height, by) => (Number.isFinite(height) ? g.mm(height + by) : height);
    if (!rise && !lift) return null;
    const keys = {
      floor: shifted(floor, was.isSolid ? lift : rise),
      ceiling: shifted(ceiling, lift),
      rise_to: shifted(rise_to, rise),
    };
    const top = Math.max(keys.floor ?? now.floor, keys.rise_to ?? -Infinity);
    return top > (keys.ceiling ?? now.ceiling) ? { ...keys, ceiling: top } : keys;
  }
  if (was.isStairs) {
    const { way, start, end } = flightOf(was);
    const landing = (height, side) => {
      const point = g.along(g.centreOf(was.box), way, side * ((end - start) / 2 + BEYOND_M));
      const room = earlier.roomAt(point);
      return room && ids.has(room.id) && near(room.floor, height)
        ? plan.byId.get(room.id).floor
        : height;
    };
    const [foot, head] = [landing(was.floor, -1), landing(rise_to, 1)];
    if (foot === was.floor && head === rise_to) return null;
    return withHeadroom(was, { floor: foot, rise_to: head, steps: stepsFor(head - foot) });
  }
  if (was.parent || !/^doorway\b/.test(was.name)) return null;
  const sides = earlier
    .spansOf(was)
    .flatMap(({ other }) => (other && !other.isStairs ? [other] : []));
  const highest = (from) => Math.max(...sides.map(({ id }) => from.byId.get(id).floor));
  const rise = near(highest(earlier), was.floor) ? highest(plan) - was.floor : 0;
  return rise ? { floor: g.mm(was.floor + rise), ceiling: g.mm(was.ceiling + rise) } : null;
}

function reseated(spec, earlier, plan) {
  const point = placeOf(spec);
  const was = point && earlier.homeOf(point);
  const now = was && plan.byId.get(was.id);
  if (!now || now.isSolid) return spec;
  const [rise, lift] = [floorAt(now, point) - floorAt(was, point), now.ceiling - was.ceiling];
  const y = (spec.at ?? spec.from)[1];
  const size = spec.at && sizeOf(spec);
  if (size && (rise || lift) && spec.kind !== "prop" && near(size[1], was.ceiling - was.floor)) {
    const at = g.tidy([point[0], y + (rise + lift) / 2, point[1]]);
    return amended(spec, { at, size: g.tidy([size[0], size[1] + lift - rise, size[2]]) });
  }
  const by = spec.kind === "lamp" && !was.sky && was.ceiling - y <= HANGING_M ? lift : rise;
  return by ? carried(spec, (same) => same, by) : spec;
}
