// Points `[x, z]`, rings of them, and boxes `[left, top, right, bottom]`. On the map z points down.

export const TOUCH_M = 0.0075; // as in outlines.py: what is nearer than this meets

export const add = (a, b) => [a[0] + b[0], a[1] + b[1]];
export const sub = (a, b) => [a[0] - b[0], a[1] - b[1]];
export const times = (a, k) => [a[0] * k, a[1] * k];
export const along = (a, way, k) => [a[0] + way[0] * k, a[1] + way[1] * k];
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1];
export const cross = (a, b) => a[0] * b[1] - a[1] * b[0];
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const between = (a, b, t = 0.5) => along(a, sub(b, a), t);
export const heading = (a, b) => times(sub(b, a), 1 / (distance(a, b) || 1));
export const meets = (a, b) => distance(a, b) <= TOUCH_M;
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
export const least = (items, cost) =>
  items.reduce((best, item) => (cost(item) < cost(best) ? item : best), items[0]);

/** To the millimetre, so that the file stays readable. */
export const mm = (metres) => Math.round(metres * 1000) / 1000 + 0;
export const tidy = (point) => point.map(mm);
export const toStep = (value, step) => (step ? Math.round(value / step) * step : value);

/** Clockwise on the map, as yaw is. */
export function turned([x, z], degrees) {
  const [sin, cos] = [Math.sin((degrees * Math.PI) / 180), Math.cos((degrees * Math.PI) / 180)];
  return [x * cos - z * sin, x * sin + z * cos];
}
export const yawOf = ([x, z]) => (Math.atan2(x, -z) * 180) / Math.PI;

export const edgesOf = (ring) => ring.map((point, at) => [point, ring[(at + 1) % ring.length]]);
export const signedArea = (ring) =>
  edgesOf(ring).reduce((sum, [a, b]) => sum + cross(sub(a, ring[0]), sub(b, ring[0])), 0) / 2;
export const areaOf = (ring) => Math.abs(signedArea(ring));
export const wound = (ring) => (signedArea(ring) < 0 ? ring.toReversed() : ring);
/** Of an edge of a `wound` ring. */
export function outward(a, b) {
  const [x, z] = heading(a, b);
  return [z, -x];
}

export const rectangle = (a, b) => cornersOf(boxOf([a, b]));
export const cornersOf = ([x0, z0, x1, z1]) => [
  [x0, z0],
  [x1, z0],
  [x1, z1],
  [x0, z1],
];
export const grown = ([x0, z0, x1, z1], by) => [x0 - by, z0 - by, x1 + by, z1 + by];
export const centreOf = ([x0, z0, x1, z1]) => [(x0 + x1) / 2, (z0 + z1) / 2];
export const extentOf = ([x0, z0, x1, z1]) => [x1 - x0, z1 - z0];
export const boxesMeet = (a, b) => a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];
export const boxHolds = (a, b) => a[0] <= b[0] && a[1] <= b[1] && a[2] >= b[2] && a[3] >= b[3];

export function boxOf(points) {
  let [x0, z0, x1, z1] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, z] of points) {
    [x0, z0, x1, z1] = [Math.min(x0, x), Math.min(z0, z), Math.max(x1, x), Math.max(z1, z)];
  }
  return [x0, z0, x1, z1];
}

/** How far from `a` to `b` the nearest point lies, from 0 to 1. */
export function shareAlong(point, a, b) {
  const way = sub(b, a);
  return clamp(dot(sub(point, a), way) / (dot(way, way) || 1), 0, 1);
}
export const nearestOn = (point, a, b) => between(a, b, shareAlong(point, a, b));
export const distanceTo = (point, a, b) => distance(point, nearestOn(point, a, b));
export const liesOn = (point, a, b) => distanceTo(point, a, b) <= TOUCH_M;
export const distanceToRing = (point, ring) =>
  edgesOf(ring).reduce((near, [a, b]) => Math.min(near, distanceTo(point, a, b)), Infinity);

/** Where two segments cross, or null. */
export function crossing(a, b, c, d) {
  const [one, other, gap] = [sub(b, a), sub(d, c), sub(c, a)];
  const [t, u] = [cross(gap, other) / cross(one, other), cross(gap, one) / cross(one, other)];
  return t >= 0 && t <= 1 && u >= 0 && u <= 1 ? along(a, one, t) : null;
}

/** The stretch of a-b that c-d runs along, as two distances from `a`; or null. */
export function sharedStretch(a, b, c, d) {
  const way = heading(a, b);
  const ends = [c, d].map((point) => dot(sub(point, a), way));
  const [from, to] = [Math.max(0, Math.min(...ends)), Math.min(distance(a, b), Math.max(...ends))];
  if (to - from <= 2 * TOUCH_M) return null;
  return [from, to].every((far) => liesOn(along(a, way, far), c, d)) ? [from, to] : null;
}

export function encloses(ring, [x, z]) {
  let inside = false;
  for (let at = 0, last = ring.length - 1; at < ring.length; last = at++) {
    const [a, b] = [ring[at], ring[last]];
    if (a[1] > z !== b[1] > z && x < a[0] + ((z - a[1]) * (b[0] - a[0])) / (b[1] - a[1])) {
      inside = !inside;
    }
  }
  return inside;
}

/** Whether the ring has an inside, and neither crosses nor touches itself. */
export function isSimple(ring) {
  if (ring.length < 3 || areaOf(ring) < 0.002) return false;
  const edges = edgesOf(ring);
  return edges.every(([a, b], one) =>
    edges.every(([c, d], other) => {
      if (other === one || other === (one + 1) % ring.length)
        return other === one || !liesOn(d, a, b);
      return !liesOn(c, a, b) && ((other + 1) % ring.length === one || !crossing(a, b, c, d));
    }),
  );
}

/** Without the corners that turn nothing, but for those that `keeps` wants. */
export function straightened(ring, keeps = () => false) {
  const corners = ring.filter((point, at) => !meets(point, ring[(at + 1) % ring.length]));
  for (let at = corners.length - 1; at >= 0 && corners.length > 3; at--) {
    const [before, point, after] = [
      corners.at(at - 1),
      corners[at],
      corners[(at + 1) % corners.length],
    ];
    const isFold = liesOn(after, before, point) || liesOn(before, point, after);
    if (isFold || (distanceTo(point, before, after) < 0.001 && !keeps(point)))
      corners.splice(at, 1);
  }
  return corners;
}
