// The level as the page holds it: the file's TOML as plain data, never changed in place.
//
// Each room and entity carries an id under a symbol, which a spread copies and JSON leaves out.
// The id is how a selection outlives an edit, and how an edit becomes a few changes to the file.

export const ID = Symbol("id");
export const TABLES = ["room", "entity"];

const NONE = Object.freeze([]);
let lastId = 0;

export const isTable = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value);
export const isPoint = (value, count) =>
  Array.isArray(value) && value.length === count && value.every(Number.isFinite);
export const same = (a, b) => a === b || JSON.stringify(a) === JSON.stringify(b);

export function groupedBy(items, keyOf) {
  const groups = new Map();
  items.forEach((item, at) => {
    const key = keyOf(item, at);
    (groups.get(key) ?? groups.set(key, []).get(key)).push(item);
  });
  return groups;
}

export const itemsOf = (level, table) => (Array.isArray(level[table]) ? level[table] : NONE);
export const fresh = (item) => ({ ...amended({}, item), [ID]: ++lastId });

/** `table` with these keys changed. One given as undefined is removed. */
export function amended(table, keys) {
  const next = { ...table, ...keys };
  for (const key of Object.keys(keys)) if (keys[key] === undefined) delete next[key];
  return next;
}

export const added = (level, table, ...items) =>
  items.length ? { ...level, [table]: [...itemsOf(level, table), ...items] } : level;

/** Each item replaced by `change(item)`, which may give null to remove it. */
export function mapped(level, table, change) {
  const before = itemsOf(level, table);
  const after = before.map(change).filter(Boolean);
  const isSame = after.length === before.length && after.every((item, at) => item === before[at]);
  return isSame ? level : { ...level, [table]: after };
}

export const patched = (level, table, id, keys) =>
  mapped(level, table, (item) => (item[ID] === id ? amended(item, keys) : item));

/** "room 3": the first such name that is free. */
export function freeName(taken, stem, first = `${stem} 1`) {
  let name = first;
  for (let count = 2; taken.has(name); count++) name = `${stem} ${count}`;
  return name;
}
export const namesIn = (level, table) => new Set(itemsOf(level, table).map(({ name }) => name));

/** What each item is called, by the rule of levelfile.py: the third unnamed lamp is "lamp-3". */
export function calledIn(items) {
  const taken = new Set(items.map(({ name }) => name));
  const counts = new Map();
  return items.map(({ name, kind = "room" }) => {
    while (name === undefined) {
      const numbered = `${kind}-${counts.set(kind, (counts.get(kind) ?? 0) + 1).get(kind)}`;
      if (!taken.has(numbered)) name = numbered;
    }
    return String(name);
  });
}

const texts = new WeakMap();
function textOf(item) {
  if (!item?.[ID]) return JSON.stringify(item);
  return texts.get(item) ?? texts.set(item, JSON.stringify(item)).get(item);
}

/**
 * The host's `data` with the ids of the `known` levels and, where nothing differs, their very
 * objects.
 */
export function recognised(data, ...known) {
  const level = { ...data };
  for (const table of TABLES.filter((name) => Array.isArray(data[name]))) {
    const items = data[table].map(() => null);
    const used = new Set();
    const pair = (keyOf, make) => {
      for (const before of known.map((each) => itemsOf(each, table))) {
        if (used.size === items.length) return;
        const waiting = groupedBy(before, (item, at) => !used.has(item[ID]) && keyOf(item, at));
        data[table].forEach((item, at) => {
          const key = !items[at] && keyOf(item, at);
          const old = key && waiting.get(key)?.shift();
          if (old) used.add((items[at] = make(item, old))[ID]);
        });
      }
    };
    const renewed = (item, old) => ({ ...item, [ID]: old[ID] });
    pair(textOf, (_, old) => old);
    pair((item) => item?.name, renewed);
    pair((item, at) => `${at} ${item?.kind}`, renewed);
    const after = items.map((item, at) => item ?? fresh(Object(data[table][at])));
    const isSame = (before) =>
      after.length === before.length && after.every((item, at) => item === before[at]);
    level[table] = known.map((each) => itemsOf(each, table)).find(isSame) ?? after;
  }
  return level;
}

/** The changes, as protocol.py has them, that make `after` of `before`. No edit reorders items. */
export function changesBetween(before, after) {
  const changes = [];
  const compare = (old, now, path, skipped = []) => {
    for (const key of new Set([...Object.keys(old), ...Object.keys(now)])) {
      if (skipped.includes(key) || same(old[key], now[key])) continue;
      if (!Object.hasOwn(now, key)) changes.push({ op: "unset", path: [...path, key] });
      else if (isTable(old[key]) && isTable(now[key])) compare(old[key], now[key], [...path, key]);
      else changes.push({ op: "set", path: [...path, key], value: now[key] });
    }
  };
  compare(before, after, [], TABLES);
  for (const table of TABLES.filter((name) => before[name] !== after[name])) {
    const old = new Map(itemsOf(before, table).map((item) => [item[ID], item]));
    const kept = new Set(itemsOf(after, table).map((item) => item[ID]));
    const gone = [...old.keys()].flatMap((id, at) => (kept.has(id) ? [] : [at]));
    for (const at of gone.reverse()) changes.push({ op: "remove", path: [table, at] });
    itemsOf(after, table).forEach((item, at) => {
      if (!old.has(item[ID])) changes.push({ op: "insert", path: [table, at], value: item });
      else if (old.get(item[ID]) !== item) compare(old.get(item[ID]), item, [table, at]);
    });
  }
  return changes;
}

/**
 * What was done to `before` to make `after`, done to `other`. Where both changed a key, this wins.
 */
export function rebased(before, after, other) {
  if (before === other) return after;
  const merge = (old, now, theirs) => {
    if (same(old, now)) return theirs;
    if (old === theirs || ![old, now, theirs].every(isTable)) return now;
    const keys = [...new Set([...Object.keys(old), ...Object.keys(now)])];
    return amended(
      theirs,
      Object.fromEntries(keys.map((key) => [key, merge(old[key], now[key], theirs[key])])),
    );
  };
  const settings = (level) => amended(level, { room: undefined, entity: undefined });
  let level = { ...merge(settings(before), settings(after), settings(other)) };
  for (const table of TABLES) {
    if (before[table] === other[table]) {
      if (table in after) level[table] = after[table];
      continue;
    }
    const byId = (from) => new Map(itemsOf(from, table).map((item) => [item[ID], item]));
    const [old, now, theirs] = [before, after, other].map(byId);
    if (table in other) level[table] = other[table];
    level = mapped(level, table, (item) =>
      old.has(item[ID])
        ? now.has(item[ID]) && merge(old.get(item[ID]), now.get(item[ID]), item)
        : item,
    );
    level = added(
      level,
      table,
      ...[...now.values()].filter(({ [ID]: id }) => !old.has(id) && !theirs.has(id)),
    );
  }
  return level;
}
