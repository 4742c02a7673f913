// What the map, the tools and the panels share: the draft, the selection and the view.

import { Draft } from "./draft.js";
import { Camera } from "./map/camera.js";
import { amended, ID, itemsOf, mapped } from "./model/level.js";
import { withLinkFitted } from "./model/links.js";
import { planOf } from "./model/plan.js";
import { footOf, thingsOf } from "./model/things.js";

export const GRID_STEPS_M = [0.05, 0.125, 0.25, 0.5, 1, 2, 4];
const UNWIRED = { key: "", target: [] }; // to leave these out of an amendment would keep the imported wire

export class Editor {
  camera = new Camera();
  schema = null;
  findings = { problems: [], others: [], backdrop: null, running: true };
  players = [];
  /** Ids of rooms and things. */
  selection = new Set();
  /** The selected corner, `{ id, point }`, of the one selected room. */
  corner = null;
  tool = null;
  step = 0.5;
  /** Entities, and floors of the imported mesh, above this are hidden. */
  below = null;
  /** On the map, or null while the mouse is elsewhere. */
  mouse = null;
  #probes = new Map();
  #lastProbe = 0;
  #shown = { from: [], things: [] };

  /** `on` has `refresh()`, for the next frame, and `toast(text, failed)`. */
  constructor(send, on) {
    this.send = send;
    this.refresh = on.refresh;
    this.toast = on.toast;
    this.draft = new Draft(send, {
      change: on.refresh,
      news: on.toast,
      refusal: (text) => on.toast(text, true),
    });
  }

  get level() {
    return this.draft.level;
  }
  get plan() {
    return planOf(this.level);
  }
  get things() {
    return thingsOf(this.level, this.findings.others);
  }
  /** The things on the map: those under the cut, and the selected. */
  get shown() {
    const { things, below, selection } = this;
    if (below === null) return things;
    const from = [things, below, selection];
    const isShown = ({ id, spec }) => footOf(spec) <= below || selection.has(id);
    if (from.some((part, at) => part !== this.#shown.from[at]))
      this.#shown = { from, things: things.filter(isShown) };
    return this.#shown.things;
  }
  get isEmpty() {
    return !itemsOf(this.level, "room").length && !this.hasImports;
  }

  get hasImports() {
    return "source" in this.level || this.level.splats?.length > 0;
  }
  /** Goes up with every edit made here. */
  get edits() {
    return this.draft.edits;
  }
  get selectedRooms() {
    return this.plan.rooms.filter(({ id }) => this.selection.has(id));
  }
  get selectedThings() {
    return this.things.filter(({ id }) => this.selection.has(id));
  }

  use(tool) {
    this.tool?.cancel?.();
    this.tool = tool;
    this.refresh();
  }

  select(ids, corner = null) {
    this.selection = new Set(ids);
    this.corner = corner;
    this.refresh();
  }

  /** One undo step. */
  change(label, level, merge = false) {
    if (level) this.draft.edit(label, this.level, level, merge);
  }

  /** One undo step that takes a while, such as a drag. Each `to(level)` is made from its `start`. */
  begin(label) {
    const start = this.level;
    let [last, isBegun] = [start, false];
    const to = (level) => {
      if (!level || level === last) return Boolean(level);
      this.draft.edit(label, last, level, isBegun);
      [last, isBegun] = [level, true];
      return true;
    };
    return { start, to, cancel: () => to(start) };
  }

  /**
   * Makes selected imported and placed entities the file's own where they can be, so that they can
   * be edited.
   */
  async adopt(things = this.selectedThings) {
    const names = things.filter(({ other }) => other?.adoptable).map(({ name }) => name);
    if (!names.length || !(await this.draft.request("adopt", { names }))) return;
    const ids = new Map(itemsOf(this.level, "entity").map((spec) => [`@${spec.name}`, spec[ID]]));
    this.select([...this.selection].map((id) => ids.get(id) ?? id));
  }

  /**
   * `keysFor(thing)` gives each one's new keys. One that keeps an imported shape gets them as an
   * amendment.
   */
  async setKeys(label, things, keysFor, merge = false) {
    const names = new Set(things.map(({ name }) => name));
    if (things.some(({ other }) => other?.adoptable)) await this.adopt(things);
    const present = this.things.filter(({ name }) => names.has(name));
    const own = new Map(present.map((thing) => [thing.id, thing]));
    let level = mapped(this.level, "entity", (spec) =>
      own.has(spec[ID]) ? amended(spec, keysFor(own.get(spec[ID]))) : spec,
    );
    for (const id of own.keys()) level = withLinkFitted(level, id, this.level);
    for (const thing of present.filter(({ other }) => other)) {
      const keys = Object.entries(keysFor(thing)).map(([key, value]) => [
        key,
        value ?? UNWIRED[key],
      ]);
      const amendment = amended(level.amend?.[thing.name], Object.fromEntries(keys));
      level = { ...level, amend: { ...level.amend, [thing.name]: amendment } };
    }
    this.change(label, level, merge);
  }

  /** The imported mesh's floor height at each point, or null. */
  probe(points) {
    return new Promise((done) => {
      const id = ++this.#lastProbe;
      if (this.findings.backdrop && this.send("probe", { id, points, below: this.below }))
        this.#probes.set(id, done);
      else done(points.map(() => null));
    });
  }

  hearHeights({ id, heights }) {
    this.#probes.get(id)?.(heights);
    this.#probes.delete(id);
  }

  lose() {
    for (const id of [...this.#probes.keys()]) this.hearHeights({ id, heights: [] });
    this.draft.lost();
  }

  /** What a problem is about, as `{ id, point }`; either may be missing. */
  siteOf({ table, index, name, at }) {
    const id = itemsOf(this.level, table)[index]?.[ID] ?? `@${name}`;
    const room = this.plan.byId.get(id);
    const thing = room ? undefined : this.things.find((each) => each.id === id);
    const middle = room && [0, 1].map((axis) => (room.box[axis] + room.box[axis + 2]) / 2);
    return { id: (room ?? thing)?.id, point: thing?.point ?? at ?? middle };
  }
}
