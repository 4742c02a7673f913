// What the inspector's forms are made of.
//
// A form is `{ heading: { icon, tint, title(), detail() }, sections }`. A section is
// `{ title, rows, note, toggle, adds, folds }`, and a row is `[field, binding]`, as in fields.js.

import { isTable } from "../model/level.js";
import { canBeSetOff } from "../model/wires.js";
import { labelOf } from "./fields.js";

export const tableOf = (value) => (isTable(value) ? value : {});

/** Binds a field to `items()`. `write(label, keysFor, merge)` stores each item's new keys. */
export function rowsFor(editor, fields, { items, own, usual = () => undefined, write }) {
  return fields.map((field) => {
    const { key } = field;
    const fallback = (item) => usual(item, key) ?? field.default ?? undefined;
    const keysFor = (change) => (item) => ({ [key]: change(own(item)[key] ?? fallback(item)) });
    const binding = {
      values: () => items().map((item) => own(item)[key]),
      usual: () => items().map(fallback),
      set: (change, merge) => write(`Set ${labelOf(key).toLowerCase()}`, keysFor(change), merge),
      options: () => optionsFor(editor, field),
    };
    return [field, binding];
  });
}

function optionsFor({ schema, level, things }, { type }) {
  if (type === "material") return [...Object.keys(tableOf(level.material)), ...schema.materials];
  if (type === "key") return things.filter(({ kind }) => kind === "key").map(({ name }) => name);
  if (type === "targets") return things.filter(canBeSetOff).map(({ name }) => name);
}
