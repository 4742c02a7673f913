// What sets off or unlocks what.

const SIGNALS = ["switch", "trigger"];

export const targetsOf = ({ target }) => [target ?? []].flat();
export const canStartWire = ({ kind }) => kind === "key" || SIGNALS.includes(kind);

export function canBeSetOff({ kind, spec, other }) {
  if (other) return other.workable;
  return ["door", "lift", "lamp", "wall"].includes(kind) || (kind === "prop" && spec.health > 0);
}

export function canWire(from, to) {
  if (from.kind === "key") return to.kind === "door" || to.kind === "goal";
  return SIGNALS.includes(from.kind) && canBeSetOff(to);
}

export const isWired = (from, to) =>
  from.kind === "key" ? to.spec.key === from.name : targetsOf(from.spec).includes(to.name);

/** Each `{ from, to }`. */
export function wiresOf(things) {
  const byName = new Map(things.map((thing) => [thing.name, thing]));
  const wires = things.flatMap((thing) => [
    { from: byName.get(thing.spec.key), to: thing },
    ...targetsOf(thing.spec).map((name) => ({ from: thing, to: byName.get(name) })),
  ]);
  return wires.filter(({ from, to }) => from && to);
}

/** The `[thing, keys]` that make this wire, or cut it if it is there. */
export function rewiring(from, to) {
  if (from.kind === "key") return [to, { key: isWired(from, to) ? undefined : from.name }];
  const targets = targetsOf(from.spec);
  const next = isWired(from, to)
    ? targets.filter((name) => name !== to.name)
    : [...targets, to.name];
  return [from, { target: next.length > 1 ? next : next[0] }];
}
