// The ground of the map: grid, imported mesh, walls, floors, stairs and rooms' labels.

import * as g from "../model/geometry.js";
import { WALL_M } from "../model/doors.js";
import { groupedBy } from "../model/level.js";
import { flightOf, floorAt, isDoorway } from "../model/plan.js";
import { faded, INK, metres } from "./pen.js";

const LEAST_GRID_PX = 9;
const LINE_PX = 15;
const DETAIL_SCALE = 7; // pixels a metre, below which openings and treads are not drawn
const SHADES = { indoors: [222, 11], sky: [207, 34], lightness: [17, 37] };
const LEAST_RANGE_M = 3; // of heights, so that one step does not span all the shades

export function drawGrid(pen, step) {
  const { context, camera } = pen;
  while (step * camera.scale < LEAST_GRID_PX) step *= 2;
  const [low, high] = [camera.toWorld([0, 0]), camera.toWorld(camera.size)];
  const thin = Math.max(1, Math.floor(devicePixelRatio)) / devicePixelRatio;
  for (const axis of [0, 1]) {
    for (let at = Math.ceil(low[axis] / step); at * step <= high[axis]; at++) {
      const place =
        Math.round(camera.toScreen([at * step, at * step])[axis] * devicePixelRatio) /
        devicePixelRatio;
      context.fillStyle = `rgb(190 205 255 / ${at === 0 ? 0.11 : at % 4 ? 0.032 : 0.07})`;
      if (axis) context.fillRect(0, place, camera.size[0], thin);
      else context.fillRect(place, 0, thin, camera.size[1]);
    }
  }
}

export function drawBackdrop({ context, camera }, image, bounds) {
  const [x, y] = camera.toScreen(bounds.slice(0, 2));
  context.globalAlpha = 0.75;
  context.drawImage(image, x, y, ...g.times(g.extentOf(bounds), camera.scale));
  context.globalAlpha = 1;
}

/** The lowest and the highest floor. */
export function heightsOf(plan) {
  let [low, high] = [Infinity, -Infinity];
  for (const room of plan.rooms.filter(({ isSolid }) => !isSolid)) {
    [low, high] = [Math.min(low, room.floor), Math.max(high, room.top)];
  }
  return [low, high];
}

/** Higher is lighter, and open sky is blue. */
function shader(plan) {
  const [low, high] = heightsOf(plan);
  return (room, floor = room.floor) => {
    if (room.isSolid) return INK.wall;
    const share = Math.sqrt(g.clamp((floor - low) / Math.max(high - low, LEAST_RANGE_M), 0, 1));
    const [[hue, saturation], [dark, light]] = [
      room.sky ? SHADES.sky : SHADES.indoors,
      SHADES.lightness,
    ];
    return `hsl(${hue} ${saturation}% ${Math.round(dark + share * (light - dark))}%)`;
  };
}

/**
 * Walls are a broad line round every outer room. The floors then cover it wherever there is ground.
 */
export function drawFloors(pen, plan, rooms) {
  const { scale } = pen.camera;
  const shade = shader(plan);
  const outer = rooms.filter((room) => !room.parent);
  const width = Math.max(2 * WALL_M * scale, 3) + 1;
  for (const { ring } of outer) pen.shapes([ring], { stroke: INK.wall, width });
  for (const room of rooms) {
    const fill = shade(room);
    pen.shapes([room.ring], { fill, stroke: fill }); // the line hides the seam between two floors
    if (room.isStairs && scale >= DETAIL_SCALE / 2) drawFlight(pen, room, shade);
  }
}

function drawFlight(pen, room, shade) {
  const { way, start, end } = flightOf(room);
  const centre = g.centreOf(room.box);
  const across = g.times([way[1], -way[0]], Math.hypot(...g.extentOf(room.box)));
  const spot = (share) => g.along(centre, way, start + (end - start) * share - g.dot(centre, way));
  const count = Math.min(room.spec.steps, Math.ceil(((end - start) * pen.camera.scale) / 3));
  pen.context.save();
  pen.trace([room.ring]);
  pen.context.clip();
  for (let at = 0; at < count; at++) {
    const [near, far] = [spot(at / count), spot((at + 1) / count)];
    const tread = [
      g.add(near, across),
      g.add(far, across),
      g.sub(far, across),
      g.sub(near, across),
    ];
    pen.shapes([tread], {
      fill: shade(room, floorAt(room, g.between(near, far))),
      stroke: "#ffffff26",
    });
  }
  pen.context.restore();
  if ((end - start) * pen.camera.scale < 30) return;
  const up = room.spec.rise_to < room.floor ? -1 : 1;
  const [foot, head] = [spot(0.5 - 0.32 * up), spot(0.5 + 0.32 * up)];
  pen.lines([[foot, pen.beside(head, way, -5 * up)]], { stroke: "#d5d8de", width: 1.25 });
  pen.disc(foot, 2.25, { fill: "#d5d8de" });
  pen.arrowhead(head, g.times(way, up), 8, "#d5d8de");
}

/**
 * Where rooms meet: dashed if one can walk across, solid at a ledge, and as a wall if there is no
 * way.
 */
export function drawEdges(pen, plan, rooms, { step_m, player }) {
  if (pen.camera.scale < DETAIL_SCALE) return;
  const sortOf = ({ a, b, room, other }) => {
    const beyond = other ?? room.parent;
    if (!beyond || room.isSolid || (other && other.rank > room.rank)) return null;
    const isThrough = other && [room, other].some((each) => isDoorway(each, g.outward(a, b)));
    const middle = g.between(a, b);
    const floors = [floorAt(room, middle), floorAt(beyond, middle)];
    const isRoofed = !(room.sky && beyond.sky);
    if (isRoofed && Math.min(room.ceiling, beyond.ceiling) - Math.max(...floors) < player[1])
      return "shut";
    if (isThrough && floors[0] === floors[1]) return null;
    return Math.abs(floors[0] - floors[1]) > step_m
      ? "ledge"
      : floors[0] === floors[1]
        ? "open"
        : "step";
  };
  const spans = groupedBy(
    rooms.flatMap((room) => plan.spansOf(room)),
    sortOf,
  );
  const draw = (sort, style) =>
    pen.lines(
      (spans.get(sort) ?? []).map(({ a, b }) => [a, b]),
      style,
    );
  draw("open", { stroke: faded(INK.opening, 0.55), dash: [4, 4] });
  draw("step", { stroke: faded(INK.opening, 0.55) });
  draw("ledge", { stroke: "#d5d8de", width: 1.5 });
  draw("shut", { stroke: INK.wall, width: 4 });
}

/** `taken` has the boxes of what a label should not lie under. */
export function drawLabels(pen, rooms, taken) {
  const { scale } = pen.camera;
  for (const room of rooms) {
    const [width, depth] = g.times(g.extentOf(room.box), scale);
    if (room.isSolid || room.isStairs || width < 36 || depth < 20 || scale < DETAIL_SCALE) continue;
    const heights = room.sky
      ? `${metres(room.floor)} m, open sky`
      : `${metres(room.floor)} to ${metres(room.ceiling)} m`;
    const name = room.name.length > 28 ? `${room.name.slice(0, 27)}…` : room.name;
    const [title, detail] = [
      { color: "#dfe1e6", size: 12, weight: 600 },
      { color: "#b4b8c1", size: 10.5 },
    ];
    const rise = g.mm(room.floor - (room.parent?.floor ?? room.floor));
    const brief = rise ? [`${rise > 0 ? "+" : ""}${metres(rise)}`, detail] : [name, title];
    const layouts = room.spec.name
      ? [
          [
            [name, title],
            [heights, detail],
          ],
          [brief],
        ]
      : [[[heights, detail]], ...(rise ? [[brief]] : [])];
    for (const lines of layouts) {
      const wide = Math.max(
        ...lines.map(([text, { size, weight }]) => pen.measure(text, size, weight)),
      );
      const spot = clearSpot(
        room,
        g.times([wide + 6, lines.length * LINE_PX + 2], 1 / scale),
        taken,
      );
      if (!spot) continue;
      lines.forEach(([text, style], at) =>
        pen.text(text, pen.beside(spot, [0, 1], (at + 0.5 - lines.length / 2) * LINE_PX), style),
      );
      break;
    }
  }
}

const SPOTS = [0.5, 0.38, 0.62, 0.26, 0.74, 0.16, 0.84]
  .flatMap((x, _, shares) => shares.map((z) => [x, z]))
  .sort((a, b) => g.distance(a, [0.5, 0.5]) - g.distance(b, [0.5, 0.5]));

function clearSpot(room, size, taken) {
  const extent = g.extentOf(room.box);
  if (size[0] > extent[0] || size[1] > extent[1]) return null;
  const blocked = [
    ...room.children.map(({ box }) => box),
    ...taken.filter((box) => g.boxesMeet(box, room.box)),
  ];
  return SPOTS.map(([x, z]) => [room.box[0] + x * extent[0], room.box[1] + z * extent[1]]).find(
    (spot) => {
      const box = [...g.along(spot, size, -0.5), ...g.along(spot, size, 0.5)];
      return (
        g.cornersOf(box).every((corner) => g.encloses(room.ring, corner)) &&
        !blocked.some((each) => g.boxesMeet(each, box))
      );
    },
  );
}
