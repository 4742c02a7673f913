// The tools that put something where the mouse is. Each shows beforehand what a click will make.

import { drawPlayer, drawThings } from "../map/marks.js";
import { faded, INK, metres } from "../map/pen.js";
import { without } from "../model/arrange.js";
import { filled, withDoor, withWallToggled } from "../model/doors.js";
import * as g from "../model/geometry.js";
import { itemsOf } from "../model/level.js";
import { floorAt, planOf } from "../model/plan.js";
import { KINDS, thingFrom, withThing } from "../model/things.js";
import { snap } from "./aim.js";

const REACH_PX = 16;
const LEAST_REACH_M = 0.4;

/**
 * A press and perhaps a drag. Subclasses give `outcome(from, to, ground)`, where `to` is null for a
 * click.
 */
class Placing {
  cursor = "crosshair";
  from = null;
  to = null;

  constructor(editor, kind) {
    this.editor = editor;
    this.kind = kind;
  }

  get reach() {
    return Math.max(REACH_PX / this.editor.camera.scale, LEAST_REACH_M);
  }

  get pending() {
    const from = this.from ?? this.editor.mouse;
    return from ? this.outcome(from, this.to, 0) : {};
  }

  press(mouse) {
    this.from = mouse;
  }

  drag(mouse) {
    this.to = this.from && mouse;
  }

  async release() {
    const { editor, from, to } = this;
    if (!this.cancel()) return;
    const isOverMesh = editor.findings.backdrop && !editor.plan.homeOf(from.point);
    const [ground] = isOverMesh ? await editor.probe([from.point]) : [];
    const { level, ids = [], says } = this.outcome(from, to, ground ?? 0);
    if (!level) return editor.toast(says ?? this.hint);
    editor.change(this.label, level);
    editor.select(ids);
  }

  cancel() {
    const wasBusy = Boolean(this.from);
    this.from = this.to = null;
    return wasBusy;
  }

  /** The rooms and entities that the outcome would add or change. */
  draw(pen) {
    const { level, line } = this.pending;
    if (!level) return;
    const { plan } = this.editor;
    const rooms = planOf(level).rooms;
    const cut = rooms.filter(
      ({ id, spec }) => plan.byId.has(id) && plan.byId.get(id).spec !== spec,
    );
    pen.shapes(
      cut.map(({ ring }) => ring),
      { stroke: faded(INK.glow, 0.7), width: 1.5 },
    );
    pen.shapes(
      rooms.filter(({ id }) => !plan.byId.has(id)).map(({ ring }) => ring),
      { fill: "#2a2d35", stroke: INK.glow, width: 1.5 },
    );
    if (line) pen.lines([line], { stroke: INK.glow, width: 5 });
    const things = itemsOf(level, "entity")
      .slice(itemsOf(this.editor.level, "entity").length)
      .map(thingFrom);
    pen.context.globalAlpha = 0.8;
    drawThings(pen, things);
    pen.context.globalAlpha = 1;
    for (const { spec, point } of things.filter(({ spec }) => spec.size)) {
      const lengths = ["door", "wall"].includes(spec.kind)
        ? spec.size.slice(0, 2)
        : [spec.size[0], spec.size[2]];
      pen.tag(`${lengths.map(metres).join(" × ")} m`, point, { way: [1, 0], gap: 22 });
    }
  }
}

export class PlaceThing extends Placing {
  get label() {
    return `Add ${this.kind}`;
  }

  get hint() {
    const { size, turns } = KINDS[this.kind];
    const how = this.kind === "switch" ? "Click by a wall" : "Click to place it";
    return `${how}${size ? ", or drag out its size" : turns ? ", or drag the way that it faces" : ""}. ${this.editor.schema.entities[this.kind]?.help ?? ""}`;
  }

  outcome(from, to, ground) {
    const { editor, kind, reach } = this;
    const spot = (mouse) =>
      g.tidy(
        mouse.point.map((part) =>
          g.toStep(part, mouse.free ? 0.01 : editor.step / (KINDS[kind].size ? 1 : 2)),
        ),
      );
    const dragged = to && !g.meets(spot(from), spot(to)) ? spot(to) : null;
    return withThing(editor.level, kind, spot(from), { dragged, ground, reach });
  }
}

/** For doors and breakable walls. */
export class PlaceDoor extends Placing {
  get label() {
    return `Add ${this.kind}`;
  }

  get hint() {
    return (
      this.pending.says ??
      "Click an opening, a passage, or the wall between two rooms. Or drag from jamb to jamb."
    );
  }

  outcome(from, to, ground) {
    const { editor, kind, reach } = this;
    const [a, b] = [from, to ?? from].map((mouse) => snap(editor, editor.plan, mouse).point);
    if (g.distance(a, b) >= LEAST_REACH_M)
      return { ...filled(editor.level, kind, a, b, ground), says: undefined };
    return withDoor(editor.level, kind, from.point, {
      reach,
      step: editor.step,
      whole: from.shift,
    });
  }
}

export class Partition extends Placing {
  label = "Change wall";

  get hint() {
    return (
      this.pending.says ??
      "Click an opening to wall it up, or the wall between two rooms to cut a doorway."
    );
  }

  outcome({ point }) {
    const { level, step, plan } = this.editor;
    const done = withWallToggled(level, point, { reach: this.reach, step });
    if (!done.removes) return done;
    const { ring } = plan.byId.get(done.removes);
    return { ...done, level: without(level, new Set([done.removes])), line: [...ring, ring[0]] };
  }
}

export class PlayHere extends Placing {
  hint = "Click to stand there, or drag the way to face. Then click the 3D view to play.";

  #pose(from, to) {
    const { plan, players } = this.editor;
    const room = plan.homeOf(from.point);
    const [x, z] = from.point;
    const yaw = to
      ? g.yawOf(g.sub(to.point, from.point))
      : (players.find(({ host }) => host)?.yaw ?? 0) % 360;
    return { at: room ? [x, floorAt(room, from.point), z] : [x, z], yaw };
  }

  async release() {
    const { editor, from, to } = this;
    if (!this.cancel()) return;
    const { at, yaw } = this.#pose(from, to);
    const [ground = null] = at.length === 2 ? await editor.probe([at]) : [];
    editor.send("put", { at: ground === null ? at : [at[0], ground, at[1]], yaw });
  }

  draw(pen) {
    const from = this.from ?? this.editor.mouse;
    if (from) drawPlayer(pen, this.#pose(from, this.to), INK.text);
  }
}
