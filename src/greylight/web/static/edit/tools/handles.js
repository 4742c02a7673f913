// The drags that start on an entity's handles. They have the same form as those in drags.js.

import { outlineThing } from "../map/map.js";
import { drawWire } from "../map/marks.js";
import { faded, INK, metres } from "../map/pen.js";
import * as g from "../model/geometry.js";
import { patched } from "../model/level.js";
import { withLinkFitted } from "../model/links.js";
import { carried, facingOf, sizeOf } from "../model/things.js";
import { canWire, isWired, rewiring } from "../model/wires.js";
import { snap, thingAt } from "./aim.js";

export function dragTurn(editor, thing) {
  const edit = editor.begin("Turn");
  let yaw = facingOf(thing.spec);
  return {
    move({ point, free }) {
      const next = (g.toStep(g.yawOf(g.sub(point, thing.point)), free ? 1 : 15) + 360) % 360;
      if (next !== yaw)
        edit.to(
          patched(edit.start, "entity", thing.id, {
            yaw: (yaw = next) || undefined,
            toward: undefined,
          }),
        );
    },
    cancel: edit.cancel,
    draw: (pen) => pen.tag(`${Math.round(yaw)}°`, thing.point, { way: [0, 1], gap: 20 }),
  };
}

/** `side` is which end, -1, 0 or 1, along each of the thing's own two axes. */
export function dragSize(editor, thing, side) {
  const edit = editor.begin("Resize");
  const [size, yaw, plan] = [sizeOf(thing.spec), facingOf(thing.spec), editor.plan];
  let extent = [size[0], size[2]];
  const held = extent.map((length, axis) => (-side[axis] * length) / 2);
  return {
    move(mouse) {
      const local = g.turned(
        g.sub(
          snap({ camera: editor.camera, step: editor.step / 2 }, plan, mouse).point,
          thing.point,
        ),
        -yaw,
      );
      extent = extent.map((length, axis) =>
        side[axis] ? Math.max(0.05, (local[axis] - held[axis]) * side[axis]) : length,
      );
      const by = g.turned(
        held.map((end, axis) => end + (side[axis] * extent[axis]) / 2),
        yaw,
      );
      const spec = {
        ...carried(thing.spec, (point) => g.add(point, by)),
        size: g.tidy([extent[0], size[1], extent[1]]),
      };
      edit.to(withLinkFitted(patched(edit.start, "entity", thing.id, spec), thing.id, edit.start));
    },
    cancel: edit.cancel,
    draw: (pen) =>
      pen.tag(`${extent.map(metres).join(" × ")} m`, editor.mouse?.point ?? thing.point, {
        way: [0, 1],
        gap: 22,
      }),
  };
}

export function dragWire(editor, from) {
  let [point, to] = [from.point, null];
  return {
    hint:
      from.kind === "key"
        ? "Drop on the door or goal that it opens."
        : "Drop on a door, lift, lamp or breakable thing.",
    move(mouse) {
      point = mouse.point;
      const isNear = (thing) => g.distance(thing.point, point) * editor.camera.scale < 18;
      const fits = (thing) => canWire(from, thing);
      to =
        thingAt(editor, point, fits) ?? editor.shown.find((thing) => fits(thing) && isNear(thing));
    },
    end() {
      if (!to) return;
      const [changed, keys] = rewiring(from, to);
      editor.setKeys(isWired(from, to) ? "Cut wire" : "Wire", [changed], () => keys);
    },
    draw(pen) {
      for (const thing of editor.shown.filter((each) => canWire(from, each))) {
        outlineThing(pen, thing, thing === to ? INK.text : faded(from.color, 0.7));
      }
      drawWire(pen, from.point, to?.point ?? point, from.color, {
        alpha: 1,
        width: 2.5,
        clears: Boolean(to),
      });
      if (to)
        pen.tag(`${isWired(from, to) ? "Cut from" : "Wire to"} ${to.name}`, to.point, {
          way: [0, 1],
          gap: 20,
        });
    },
  };
}
