// Cutting outlines with one another.
//
// Every ring first gets a corner wherever another crosses or touches it. An edge is then wholly
// inside, outside or on each ring, and those between the wanted ground and the rest are chained.

import * as g from "./geometry.js";

const SLIVER_M = 0.02; // a piece that is on the whole thinner than this is dropped

/**
 * The pieces of `ring` inside `within`, if given, and outside all of `without`. Holes are filled.
 */
export function clipped(ring, { within = null, without = [] }) {
  const rings = conformed([ring, ...(within ? [within] : []), ...without].map(g.wound));
  const needed = within ? 2 : 1;
  const follows = rings.map((each) => new Map(g.edgesOf(each)));
  const isWanted = (a, b) =>
    rings.every((each, at) => {
      const isLeft = follows[at].get(a) === b;
      const isIn = isLeft || (follows[at].get(b) !== a && g.encloses(each, g.between(a, b)));
      return isIn === at < needed;
    });

  const exits = new Map();
  for (const [p, q] of rings.flatMap(g.edgesOf)) {
    const [onLeft, onRight] = [isWanted(p, q), isWanted(q, p)];
    if (onLeft === onRight) continue;
    const [a, b] = onLeft ? [p, q] : [q, p];
    exits.set(a, (exits.get(a) ?? new Set()).add(b));
  }
  const turns = g.straightened(ring);
  const isSplit = (point) =>
    ring.some((corner) => g.meets(corner, point) && !turns.includes(corner));
  return loopsOf(exits)
    .filter(
      (loop) =>
        2 * g.signedArea(loop) >
        SLIVER_M * g.edgesOf(loop).reduce((sum, edge) => sum + g.distance(...edge), 0),
    )
    .map((loop) => g.straightened(loop, isSplit))
    .filter(g.isSimple)
    .sort((a, b) => g.areaOf(b) - g.areaOf(a));
}

/** Whether `inner` lies wholly in `outer`. They may touch. */
export function holds(outer, inner) {
  const [around, within] = conformed([outer, inner]);
  const isIn = (point) => g.encloses(around, point) || g.distanceToRing(point, around) < 1e-6;
  return g.edgesOf(within).every(([a, b]) => isIn(g.between(a, b)));
}

/** Whether they share any ground. */
export function overlap(one, other) {
  const [first, second] = conformed([g.wound(one), g.wound(other)]);
  const enters = (ring, into) => {
    const follows = new Map(g.edgesOf(into));
    const isIn = ([a, b]) =>
      follows.get(a) === b || (follows.get(b) !== a && g.encloses(into, g.between(a, b)));
    return g.edgesOf(ring).some(isIn);
  };
  return enters(first, second) || enters(second, first);
}

/** The rings, made of shared point objects. Later rings keep their corners where two are welded. */
function conformed(rings) {
  const points = [];
  const weld = (point) =>
    points.find((known) => g.meets(known, point)) ?? points[points.push(point) - 1];
  const welded = rings
    .toReversed()
    .map((ring) => ring.map(weld))
    .reverse();
  const edges = welded.map((ring) => g.edgesOf(ring).filter(([a, b]) => a !== b));
  edges.forEach((own, at) => {
    const others = edges.slice(at + 1).flat();
    for (const [a, b] of own) {
      for (const [c, d] of others) {
        const point = g.crossing(a, b, c, d);
        const touch = () =>
          g.liesOn(a, c, d) || g.liesOn(b, c, d) || g.liesOn(c, a, b) || g.liesOn(d, a, b);
        if (point && !touch()) weld(g.tidy(point));
      }
    }
  });
  const cut = ([a, b]) => {
    const inner = points.filter((point) => point !== a && point !== b && g.liesOn(point, a, b));
    return [a, ...inner.sort((p, q) => g.shareAlong(p, a, b) - g.shareAlong(q, a, b))];
  };
  return edges.map((ring) => ring.flatMap(cut));
}

/** Closed paths that pass no point twice. At a fork the sharpest left turn keeps pieces apart. */
function loopsOf(exits) {
  const loops = [];
  for (const [start, ways] of exits) {
    const path = [start];
    while (path.length > 1 ? exits.get(path.at(-1))?.size : ways.size) {
      const here = path.at(-1);
      const came = g.sub(here, path.at(-2) ?? here);
      const turn = (to) =>
        -Math.atan2(g.cross(came, g.sub(to, here)), g.dot(came, g.sub(to, here)));
      const next = g.least([...exits.get(here)], turn);
      exits.get(here).delete(next);
      if (path.includes(next)) loops.push([next, ...path.splice(path.indexOf(next) + 1)]);
      else path.push(next);
    }
  }
  return loops;
}
