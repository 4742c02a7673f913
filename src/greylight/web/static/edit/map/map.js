// The map's two canvases. The lower is drawn when the level or the view changes, the upper for the mouse.

import * as g from "../model/geometry.js";
import { groupedBy } from "../model/level.js";
import { sizeOf } from "../model/things.js";
import { wiresOf } from "../model/wires.js";
import { drawBackdrop, drawEdges, drawFloors, drawGrid, drawLabels } from "./floors.js";
import {
  badgeRadius,
  drawGlows,
  drawPlayer,
  drawProblem,
  drawThings,
  drawWire,
  hasBadge,
} from "./marks.js";
import { faded, INK, Pen } from "./pen.js";
import { staleBox } from "./stale.js";

const PLAYER_COLORS = ["#7fd4ff", "#ff8fc0", "#9be37f", "#c79bff", "#ffe27a", "#7fe8d4"];
const GLOW_REACH_M = 6;
const MOST_PINS = 200;
const MARGIN_PX = 24; // how far a badge or a wall is drawn beyond what it marks
const CROWD = 150;
const OVERHEAD_M = 2;

export class MapView {
  #editor;
  #ground;
  #over;
  #drawn = null;
  #backdrop = { url: null, image: null, bounds: null };

  constructor(editor, ground, over) {
    this.#editor = editor;
    this.#ground = new Pen(ground, editor.camera, { alpha: false });
    this.#over = new Pen(over, editor.camera);
  }

  draw() {
    const { camera, plan, shown: things, step } = this.#editor;
    this.#fetchBackdrop();
    camera.isCrowded = things.length > CROWD;
    const { centre, scale, size, isCrowded } = camera;
    const view = [step, centre, scale, size, isCrowded, devicePixelRatio, this.#backdrop.image];
    const [before, after] = [this.#drawn, { view, plan, things }];
    if (view.some((part, at) => part !== before?.view[at])) this.#drawGround(null);
    else if (plan !== before.plan || things !== before.things)
      this.#drawGround(staleBox(before, after));
    this.#drawn = after;
    this.#drawOver();
  }

  /** The imported mesh's picture is on its way, which takes seconds for a large one. */
  get isWaiting() {
    return Boolean(this.#backdrop.isLoading);
  }

  #fetchBackdrop() {
    const { findings, below, refresh } = this.#editor;
    const url =
      findings.backdrop && findings.backdrop.url + (below === null ? "" : `&below=${below}`);
    const shown = this.#backdrop;
    if (url === shown.url || shown.isLoading) return;
    Object.assign(shown, { url, isLoading: Boolean(url), image: url && shown.image });
    if (!url) return;
    const image = Object.assign(new Image(), { src: url });
    image
      .decode()
      .then(
        () => Object.assign(shown, { image, bounds: findings.backdrop.bounds }),
        () => {},
      )
      .finally(() => {
        shown.isLoading = false;
        refresh();
      });
  }

  /** All of it, or only a box. */
  #drawGround(stale) {
    const { camera, plan, shown: things, step, schema } = this.#editor;
    const pen = this.#ground;
    const margin = 1 + MARGIN_PX / camera.scale;
    const box = g.grown(stale ?? camera.box, margin);
    const rooms = plan
      .near(g.grown(box, margin))
      .filter((room) => g.boxesMeet(room.box, g.grown(camera.box, margin)));
    const seen = things.filter(({ box }) => g.boxesMeet(box, g.grown(camera.box, GLOW_REACH_M)));
    pen.begin(stale && box);
    pen.shapes([g.cornersOf(g.grown(camera.box, 1))], { fill: INK.night });
    if (this.#backdrop.image) drawBackdrop(pen, this.#backdrop.image, this.#backdrop.bounds);
    drawFloors(pen, plan, rooms);
    drawGrid(pen, step);
    drawGlows(pen, plan, seen);
    drawEdges(pen, plan, rooms, schema);
    const reach = badgeRadius(camera) / camera.scale;
    drawLabels(
      pen,
      rooms,
      seen.flatMap((thing) =>
        hasBadge(thing)
          ? [g.grown([...thing.point, ...thing.point], reach)]
          : thing.rings.map(g.boxOf),
      ),
    );
    const keys = things.filter(({ kind }) => kind === "key");
    const isOverhead = ({ kind, spec, point }) => {
      const room = kind === "prop" && plan.homeOf(point);
      return (
        room &&
        (spec.at ?? spec.from)[1] - (spec.at ? sizeOf(spec)[1] / 2 : 0) > room.top + OVERHEAD_M
      );
    };
    const heights = groupedBy(seen, (thing) => Boolean(isOverhead(thing)));
    pen.context.globalAlpha = 0.35;
    drawThings(pen, heights.get(true) ?? []);
    pen.context.globalAlpha = 1;
    drawThings(
      pen,
      heights.get(false) ?? [],
      new Map(keys.map(({ name, color }) => [name, color])),
    );
    for (const { from, to } of wiresOf(things)) drawWire(pen, from.point, to.point, from.color);
    pen.end();
  }

  #drawOver() {
    const editor = this.#editor;
    const pen = this.#over;
    pen.begin();
    const { selectedRooms, selectedThings, players } = editor;
    for (const { ring } of selectedRooms)
      pen.shapes([ring], { fill: faded(INK.glow, 0.08), stroke: INK.glow, width: 2 });
    for (const thing of selectedThings) outlineThing(pen, thing, INK.glow);
    for (const player of editor.isEmpty ? [] : players) {
      const color = player.host ? INK.glow : PLAYER_COLORS[player.color % PLAYER_COLORS.length];
      drawPlayer(pen, { ...player, name: player.host ? "" : player.name }, color);
    }
    for (const problem of editor.findings.problems.slice(0, MOST_PINS)) {
      const { id, point } = editor.siteOf(problem);
      const room = problem.severity === "error" && editor.plan.byId.get(id);
      if (room)
        pen.shapes([room.ring], {
          fill: faded(INK.alarm, 0.1),
          stroke: INK.alarm,
          width: 1.5,
          dash: [6, 3],
        });
      if (point && g.boxesMeet(editor.camera.box, g.boxOf([point])))
        drawProblem(pen, point, problem.severity);
    }
    editor.tool.draw?.(pen);
    pen.end();
  }
}

export function outlineThing(pen, thing, stroke) {
  pen.shapes(thing.rings, { stroke, width: 2 });
  if (hasBadge(thing)) pen.disc(thing.point, badgeRadius(pen.camera) + 3, { stroke, width: 2 });
}
