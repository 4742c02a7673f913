// Which part of the map an edit has changed, so that a drag in a large level redraws little.

import * as g from "../model/geometry.js";
import { same } from "../model/level.js";
import { wiresOf } from "../model/wires.js";
import { heightsOf } from "./floors.js";

/** Of two `{ plan, things }`: a box around all that differs, or null if that is not known. */
export function staleBox(before, after) {
  const wires = ({ things }) =>
    wiresOf(things).map(({ from, to }) => [from.point, to.point, from.color]);
  if (!same(heightsOf(before.plan), heightsOf(after.plan)) || !same(wires(before), wires(after)))
    return null;
  const boxes = [];
  for (const [one, other] of [
    [before, after],
    [after, before],
  ]) {
    for (const room of one.plan.rooms)
      if (other.plan.byId.get(room.id)?.spec !== room.spec) boxes.push(room.box);
    const specs = new Set(other.things.map(({ spec }) => spec));
    for (const { spec, kind, box } of one.things) {
      if (specs.has(spec)) continue;
      if (kind === "lift" || kind === "lamp") return null; // their marks reach far
      boxes.push(box);
    }
  }
  const changed = g.grown(g.boxOf(boxes.flatMap(g.cornersOf)), 1);
  // A label may move anywhere in its room.
  const rooms = after.plan.near(changed);
  return boxes.length === 0
    ? null
    : g.boxOf([...boxes, ...rooms.map(({ box }) => box)].flatMap(g.cornersOf));
}
