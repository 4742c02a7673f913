// What the keys and the bar's buttons do to the selection, the draft and the view.

import { GRID_STEPS_M } from "./editor.js";
import {
  arranged,
  boundsOf,
  copyOf,
  isCopy,
  pasted,
  withContents,
  without,
} from "./model/arrange.js";
import * as g from "./model/geometry.js";
import { withRoomKeys } from "./model/heights.js";
import { ID, mapped } from "./model/level.js";
import { withCornerMoved, withoutCorner } from "./model/reshape.js";
import { carried } from "./model/things.js";
import { counted } from "./panels/dom.js";

const RUN_MS = 1200; // nudges and turns this close together are one step
const RISE_M = 0.25;
const FIRST_VIEW = [-11, -8, 11, 8];
const TRIES = 12; // places beside the original, for a duplicate

export class Commands {
  #editor;
  #run = null;

  constructor(editor) {
    this.#editor = editor;
  }

  async save() {
    const { draft, toast } = this.#editor;
    document.activeElement?.matches("input") && document.activeElement.blur();
    if (await draft.request("save")) toast(`Saved ${draft.document.file}`);
  }

  step(type) {
    this.#run = null;
    this.#editor.corner = null;
    if (!this.#editor.tool.cancel?.()) this.#editor.draft.request(type);
  }

  selectAll() {
    const { plan, shown } = this.#editor;
    this.#editor.select(
      [...plan.rooms, ...shown.filter(({ other }) => !other)].map(({ id }) => id),
    );
  }

  fit(onlySelected = false) {
    const { plan, things, findings, selection, camera } = this.#editor;
    const parts = [...plan.rooms, ...things].filter(
      ({ id }) => !onlySelected || !selection.size || selection.has(id),
    );
    const boxes = [
      ...parts.map(({ box }) => box),
      ...(findings.backdrop && !(onlySelected && selection.size) ? [findings.backdrop.bounds] : []),
    ];
    camera.fit(
      boxes.length && !this.#editor.isEmpty ? g.boxOf(boxes.flatMap(g.cornersOf)) : FIRST_VIEW,
    );
  }

  regrid(by) {
    const editor = this.#editor;
    editor.step =
      GRID_STEPS_M[g.clamp(GRID_STEPS_M.indexOf(editor.step) + by, 0, GRID_STEPS_M.length - 1)];
  }

  remove() {
    const editor = this.#editor;
    const { level, selection, corner } = editor;
    if (corner && editor.plan.byId.has(corner.id)) {
      const next = withoutCorner(level, corner);
      if (!next) return editor.toast("The room needs that corner.");
      editor.change("Delete corner", next);
      return editor.select(selection);
    }
    const names = editor.selectedThings.filter(({ other }) => other).map(({ name }) => name);
    editor.change("Delete", without(level, selection));
    if (names.length) editor.draft.request("drop", { names });
    editor.select([]);
  }

  /**
   * A run starts each time from where it began, so a room that is nudged past another loses nothing
   * to it.
   */
  async #arrange(label, by, degrees) {
    const editor = this.#editor;
    if (editor.selectedThings.some(({ other }) => other)) await editor.adopt();
    const { selection, corner, step } = editor;
    const box = boundsOf(editor.level, selection);
    if (!box) return;
    const last = this.#run;
    const goesOn =
      last?.label === label &&
      last.selection === selection &&
      performance.now() - last.at < RUN_MS &&
      last.edits === editor.edits;
    const pivot = editor.selectedRooms.length
      ? g.centreOf(box).map((metres) => g.toStep(metres, step))
      : g.centreOf(box);
    const run = goesOn
      ? last
      : { label, selection, corner, pivot, edit: editor.begin(label), by: [0, 0], degrees: 0 };
    Object.assign(run, {
      by: g.add(run.by, by),
      degrees: run.degrees + degrees,
      at: performance.now(),
    });
    const to = run.corner && !degrees && g.tidy(g.add(run.corner.point, run.by));
    const next = to
      ? withCornerMoved(run.edit.start, run.corner, to)
      : arranged(run.edit.start, selection, run);
    if (run.edit.to(next)) editor.corner = to ? { ...run.corner, point: to } : null;
    this.#run = { ...run, edits: editor.edits };
  }

  nudge(way, steps) {
    this.#arrange("Nudge", g.times(way, steps * this.#editor.step), 0);
  }

  rotate(degrees) {
    this.#arrange("Rotate", [0, 0], degrees);
  }

  /**
   * The floors of the selected rooms, or with `ceiling` those; and entities that are selected
   * alone.
   */
  async raise(sign, ceiling) {
    const editor = this.#editor;
    await editor.adopt();
    const { level, selection, selectedRooms } = editor;
    const by = sign * RISE_M;
    const keysFor = (room) => {
      if (ceiling) return room.ceiling + by > room.top ? { ceiling: g.mm(room.ceiling + by) } : {};
      if (room.parent && room.top + by > room.ceiling) return {};
      return {
        floor: g.mm(room.floor + by),
        ...(room.isStairs && { rise_to: g.mm(room.spec.rise_to + by) }),
      };
    };
    const lift = (spec) => (selection.has(spec[ID]) ? carried(spec, (same) => same, by) : spec);
    editor.change(
      sign > 0 ? "Raise" : "Lower",
      selectedRooms.length
        ? withRoomKeys(level, selection, keysFor)
        : mapped(level, "entity", lift),
    );
  }

  /** The clipboard's text, or null if nothing is selected. */
  copy() {
    const { level, selection } = this.#editor;
    return boundsOf(level, selection) && JSON.stringify(copyOf(level, selection));
  }

  cut() {
    this.#editor.corner = null;
    this.remove();
  }

  /** Under the mouse if that is on the map, and else in the middle of the view. */
  paste(text) {
    const editor = this.#editor;
    let copy;
    try {
      copy = JSON.parse(text);
    } catch {}
    if (!isCopy(copy)) return editor.toast("The clipboard holds no rooms or entities.");
    const by = g.sub(editor.mouse?.point ?? editor.camera.centre, g.centreOf(copy.box));
    this.#place("Paste", copy, [by.map((metres) => g.toStep(metres, editor.step))]);
  }

  /** Beside the original, on the nearest free ground. */
  duplicate() {
    const { level, selection, step, plan, selectedRooms } = this.#editor;
    if (!boundsOf(level, selection)) return;
    const copy = copyOf(level, selection);
    const all = withContents(level, selection);
    const isOuter = selectedRooms.some(({ parent }) => !parent);
    const strides = g
      .extentOf(copy.box)
      .map((metres) => Math.ceil((metres + (isOuter ? 0 : 1)) / step) * step);
    const offsets = Array.from({ length: TRIES }, (_, at) =>
      g.turned([1 + (at >> 2), 0], at * 90).map((count, axis) => Math.round(count) * strides[axis]),
    );
    const isFree = (by) => {
      const box = g.grown([...g.add(copy.box, by), ...g.add(copy.box.slice(2), by)], -0.01);
      if (isOuter) return !plan.near(box).length;
      return g
        .cornersOf(box)
        .every((corner) => plan.roomAt(corner) && !all.has(plan.roomAt(corner).id));
    };
    this.#place("Duplicate", copy, [...offsets.filter(isFree), ...offsets]);
  }

  #place(label, copy, offsets) {
    const editor = this.#editor;
    for (const by of offsets) {
      const done = pasted(editor.level, copy, by);
      if (!done) continue;
      editor.change(label, done.level);
      return editor.select(done.ids);
    }
    editor.toast(`There is no ground there for ${counted(copy.rooms.length, "room")}.`);
  }
}
