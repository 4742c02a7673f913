// What stands on the map: entities, their light and wires, players and problems.

import * as g from "../model/geometry.js";
import { rootOf } from "../model/plan.js";
import { facingOf, flat } from "../model/things.js";
import { faded, INK } from "./pen.js";

const BODIES = ["prop", "door", "wall"]; // known by their shape, and so drawn with no badge
const MOST_GLOWS = 80; // gradients are slow with no GPU
const VIEW = { degrees: 90, pixels: 62 };

/** Far out, badges shrink to dots: sooner where there are many. */
export const badgeRadius = ({ scale, isCrowded }) =>
  Math.max(g.clamp(scale * 0.48, 2.5, 11), isCrowded ? 0 : Math.min(8, scale * 2));
export const hasBadge = ({ kind }) => !BODIES.includes(kind);

export function drawGlows(pen, plan, things) {
  const { context, camera } = pen;
  const lamps = things.filter(({ kind }) => kind === "lamp");
  for (const { point, color, spec } of lamps.length > MOST_GLOWS ? [] : lamps) {
    const radius =
      g.clamp(Math.sqrt(spec.intensity >= 0 ? spec.intensity : 20) * 0.7, 1, 6) * camera.scale;
    const at = camera.toScreen(point);
    const room = plan.homeOf(point);
    if (!room && radius > 200) continue;
    const fill = context.createRadialGradient(...at, 0, ...at, radius);
    [0.3, 0.14, 0.05, 0].forEach((alpha, stop) =>
      fill.addColorStop(stop / 3, faded(color, room ? alpha : alpha / 2)),
    );
    context.save();
    if (room) {
      pen.trace([rootOf(room).ring]);
      context.clip();
    }
    pen.disc(point, radius, { fill });
    context.restore();
  }
}

export function drawThings(pen, things, keyColors = new Map()) {
  for (const thing of things) if (thing.rings.length) drawBody(pen, thing);
  // A lamp often hangs over something that matters more.
  for (const thing of things.toSorted((a, b) => (b.kind === "lamp") - (a.kind === "lamp"))) {
    if (hasBadge(thing)) drawBadge(pen, thing);
    else if (thing.spec.key && pen.camera.scale > 10) {
      drawBadge(
        pen,
        { ...thing, kind: "lock", color: keyColors.get(thing.spec.key) ?? INK.alarm },
        0.8,
      );
    }
  }
}

function drawBody(pen, { kind, rings, color, spec, point }) {
  const style = {
    prop: {
      fill: faded(color, spec.solid === false ? 0.08 : 0.24),
      stroke: faded(color, 0.75),
      dash: spec.solid === false ? [2, 3] : [],
    },
    door: { fill: color, stroke: color, width: 2 },
    wall: { fill: faded(color, 0.55), stroke: color, width: 2, dash: [5, 2] },
    trigger: { fill: faded(color, 0.09), stroke: faded(color, 0.8), dash: [5, 4] },
  }[kind];
  pen.shapes(rings, style ?? { fill: faded(color, 0.14), stroke: faded(color, 0.85), width: 1.25 });
  if (kind !== "lift" || !Array.isArray(spec.to) || g.meets(flat(spec.to), point)) return;
  const trip = g.sub(flat(spec.to), point);
  pen.shapes([rings[0].map((corner) => g.add(corner, trip))], {
    stroke: faded(color, 0.6),
    dash: [3, 4],
  });
  pen.lines([[point, flat(spec.to)]], { stroke: faded(color, 0.6), dash: [3, 4] });
}

/** One that the file does not hold has a broken rim. */
function drawBadge(pen, { kind, point, color, spec, other }, share = 1) {
  const radius = badgeRadius(pen.camera) * share;
  if (kind === "spawn") {
    const way = g.turned([0, -1], facingOf(spec));
    pen.arrowhead(pen.beside(point, way, radius * 2), way, radius * 1.9, color);
  }
  if (radius < 6) return pen.disc(point, radius, { fill: color, stroke: INK.night });
  pen.disc(point, radius, {
    fill: "#14161c",
    stroke: color,
    width: 1.5,
    dash: other ? [3, 2.5] : [],
  });
  pen.icon(kind, point, radius * 1.3, color);
}

/** A bowed arrow, so that it is not taken for a wall. */
export function drawWire(pen, from, to, color, { alpha = 0.85, width = 1.5, clears = true } = {}) {
  const { context, camera } = pen;
  const bow = g.along(g.between(from, to), g.outward(from, to), g.distance(from, to) * 0.16);
  const gap = badgeRadius(camera) + 2;
  if (g.distance(from, to) * camera.scale < 2 * gap + 6) return;
  const way = g.heading(bow, to);
  const [start, tip] = [
    pen.beside(from, g.heading(from, bow), gap),
    pen.beside(to, way, clears ? -gap : 0),
  ];
  context.beginPath();
  context.moveTo(...camera.toScreen(start));
  context.quadraticCurveTo(...camera.toScreen(bow), ...camera.toScreen(pen.beside(tip, way, -6)));
  pen.paint({ stroke: faded(INK.night, 0.45), width: width + 2, round: true });
  pen.paint({ stroke: faded(color, alpha), width, round: true });
  pen.arrowhead(tip, way, 8 + width, faded(color, alpha));
}

export function drawPlayer(pen, { at, yaw, name }, color) {
  const { context, camera } = pen;
  const [point, pixel] = [flat(at), camera.toScreen(flat(at))];
  const fill = context.createRadialGradient(...pixel, 0, ...pixel, VIEW.pixels);
  fill.addColorStop(0, faded(color, 0.6));
  fill.addColorStop(1, faded(color, 0));
  const [left, right] = [-1, 1].map(
    (side) => ((yaw - 90 + (side * VIEW.degrees) / 2) * Math.PI) / 180,
  );
  context.beginPath();
  context.moveTo(...pixel);
  context.arc(...pixel, VIEW.pixels, left, right);
  pen.paint({ fill });
  pen.disc(point, 5.5, { fill: color, stroke: "#ffffff", width: 2 });
  if (name)
    pen.tag(name.slice(0, 24), point, { way: [0, 1], gap: 10, fill: faded(INK.night, 0.8), color });
}

/** A pin whose tip is at `point`. */
export function drawProblem(pen, point, severity) {
  const color = severity === "error" ? "#ff6b5a" : INK.glow;
  const head = pen.beside(point, [0.6, -0.8], 22);
  pen.lines([[pen.beside(point, [0.6, -0.8], 4), head]], { stroke: color, width: 1.5 });
  pen.disc(head, 8.5, { fill: color, stroke: INK.night, width: 2 });
  pen.text("!", pen.beside(head, [0, 1], 0.5), { color: INK.night, size: 12, weight: 700 });
}
