// Which sections and fields the inspector has, for rooms, for entities and for the level itself.
//
// A form is `{ heading: { icon, tint, title(), detail() }, sections }`. A section is
// `{ title, rows, note, toggle, adds, folds }`, and a row is `[field, binding]`, as in fields.js.

import * as g from "../model/geometry.js";
import { withRoomKeys } from "../model/heights.js";
import { amended, freeName, isTable, itemsOf } from "../model/level.js";
import { HEIGHT_M } from "../model/plan.js";
import { stepsFor } from "../model/rooms.js";
import { hexOf, sizeOf } from "../model/things.js";
import { canBeSetOff } from "../model/wires.js";
import { capitalised, counted } from "./dom.js";
import { labelOf } from "./fields.js";

const FLIGHT = ["steps", "rise_to", "direction"];
const SOURCE = ["source", "scale", "up", "map"];
const RARE = ["toward", "protected", "pitch", "roll", "offset", "vertical", "glow", "direction", "repeat", "step", "sag", "from", "slide"];
const tableOf = (value) => (isTable(value) ? value : {});

/** Binds a field to `items()`. `write(label, keysFor, merge)` stores each item's new keys. */
function rowsFor(editor, fields, { items, own, usual = () => undefined, write }) {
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

function inherited(room, key) {
  const { parent } = room;
  if (key === "name") return room.name;
  if (key === "floor") return parent?.floor ?? 0;
  if (key === "ceiling") return parent?.ceiling ?? g.mm(room.top + HEIGHT_M);
  if (key === "sky") return parent?.sky ?? false;
  if (key.endsWith("_material")) return parent ? (parent.spec[key] ?? inherited(parent, key)) : key.split("_")[0];
}

export function roomForm(editor, rooms) {
  const ids = new Set(rooms.map(({ id }) => id));
  const items = () => editor.plan.rooms.filter(({ id }) => ids.has(id));
  const write = (label, keysFor, merge) => editor.change(label, withRoomKeys(editor.level, ids, keysFor), merge);
  const rows = (isWanted) =>
    rowsFor(editor, editor.schema.tables.room.filter(({ key }) => key !== "outline" && isWanted(key)), { items, own: ({ spec }) => spec, usual: inherited, write });
  const isFinish = (key) => key === "color" || key.endsWith("_material");
  const flight = ({ floor, box }) => {
    const [width, depth] = g.extentOf(box);
    return { steps: stepsFor(1), rise_to: floor + 1, direction: width >= depth ? [1, 0] : [0, -1] };
  };
  const hasStairs = rooms.every(({ spec }) => FLIGHT.some((key) => key in spec));
  const setStairs = (on) => write(on ? "Make stairs" : "Remove stairs", on ? flight : () => Object.fromEntries(FLIGHT.map((key) => [key, undefined])));
  const detail = () => {
    const area = `${Math.round(items().reduce((sum, room) => sum + (ids.has(room.parent?.id) ? 0 : room.area), 0) * 10) / 10} m²`;
    const [room] = items();
    return rooms.length > 1 || !room ? area : `${g.extentOf(room.box).map(g.mm).join(" × ")} m · ${area}${room.parent ? ` · in ${room.parent.name}` : ""}`;
  };
  return {
    heading: {
      icon: hasStairs ? "stairs" : rooms[0].isSolid ? "pillar" : "room",
      title: () => (rooms.length > 1 ? counted(rooms.length, "room") : items()[0]?.name),
      detail,
    },
    sections: [
      { rows: [...rows((key) => key === "name" && rooms.length === 1), ...rows((key) => key === "sky"), ...rows((key) => !["name", "sky", ...FLIGHT].includes(key) && !isFinish(key))] },
      { title: "Materials", rows: [...rows((key) => isFinish(key) && key !== "color"), ...rows((key) => key === "color")] },
      { title: "Stairs", toggle: { isOn: hasStairs, set: setStairs }, rows: hasStairs ? rows((key) => FLIGHT.includes(key)) : [] },
    ],
  };
}

export function thingForm(editor, things) {
  const { schema } = editor;
  const ids = new Set(things.map(({ id }) => id));
  const items = () => editor.things.filter(({ id }) => ids.has(id));
  const fieldsOf = ({ kind, other, spec }) => {
    if (other) return other.adoptable ? [] : schema.tables.amend.filter(({ key }) => key in other.amend);
    const fields = Object.hasOwn(schema.entities, kind) ? schema.entities[kind].fields : [];
    // The height of letters and the thickness of a pipe are one number.
    return fields.map((field) => (field.key === "size" && (spec.text || spec.from) ? { ...field, type: "number", default: null } : field));
  };
  const [first, ...rest] = things.map(fieldsOf);
  const isShared = ({ key, type }) => rest.every((fields) => fields.some((field) => field.key === key && field.type === type));
  const fields = first.filter((field) => isShared(field) && field.key !== "kind" && (field.key !== "name" || things.length === 1));
  const binding = {
    items,
    own: ({ other, spec, name }) => (other ? tableOf(editor.level.amend?.[name]) : spec),
    usual: (thing, key) => (thing.other ? thing.other.amend[key] : key === "name" ? thing.name : key === "size" && thing.spec.at ? sizeOf({ kind: thing.kind }) : undefined),
    write: (label, keysFor, merge) => editor.setKeys(label, items(), (thing) => exclusive(keysFor(thing), thing), merge),
  };
  const [{ kind, color, other }] = things;
  const isRare = ({ key }) => !other && (RARE.includes(key) || (key === "to" && kind === "prop"));
  const kinds = new Set(things.map((thing) => thing.kind));
  const adopts = things.some((thing) => thing.other?.adoptable);
  const origin = other?.origin === "placed" ? "Greylight placed this, as the level had none." : "This comes from the imported file.";
  return {
    heading: {
      icon: kinds.size === 1 ? kind : "prop",
      tint: color,
      title: () => (things.length > 1 ? counted(things.length, "entity", "entities") : items()[0]?.name),
      detail: () => [...kinds].map((each) => capitalised(String(each))).join(", "),
    },
    sections: [
      {
        rows: rowsFor(editor, fields.filter((field) => !isRare(field)), binding),
        note: other && `${origin} ${adopts ? "Moving or editing it makes it the level file's own." : "It keeps its shape and place."}`,
        action: adopts && { label: "Edit", run: () => editor.adopt() },
      },
      { title: "More", rows: rowsFor(editor, fields.filter(isRare), binding) },
    ],
  };
}

/** Setting a key takes off those that cannot stand beside it. */
function exclusive(keys, { kind, spec }) {
  const rivals = { yaw: ["toward"], toward: ["yaw"], ...(kind === "lamp" && { shape: ["text"], text: spec.text ? [] : ["shape", "size"] }) };
  const dropped = Object.keys(keys).flatMap((key) => (keys[key] === undefined ? [] : (rivals[key] ?? [])));
  const needsStep = keys.repeat > 1 && !spec.step;
  return { ...Object.fromEntries(dropped.map((key) => [key, undefined])), ...keys, ...(needsStep && { step: [sizeOf(spec)[0] * 2, 0, 0] }) };
}

export function levelForm(editor) {
  const { schema, level } = editor;
  const put = (table, [key, ...rest], change) => amended(table, { [key]: rest.length ? put(tableOf(table[key]), rest, change) : change(table[key]) });
  const rows = (path, fields) =>
    rowsFor(editor, fields, {
      items: () => [path.reduce((table, key) => tableOf(table[key]), editor.level)],
      own: (table) => table,
      usual: (_, key) => (!path.length && key === "style" ? schema.default_style : undefined),
      write(label, keysFor, merge) {
        const change = (table) => amended(tableOf(table), keysFor(tableOf(table)));
        editor.change(label, path.length ? put(editor.level, path, change) : change(editor.level), merge);
      },
    });
  const replace = (label, path, value) => editor.change(label, put(editor.level, path, () => value));
  const optional = (key) => ({
    title: capitalised(key),
    toggle: { isOn: key in level, set: (on) => replace(`${on ? "Add" : "Remove"} ${key}`, [key], on ? {} : undefined) },
    rows: key in level ? rows([key], schema.tables[key]) : [],
  });
  const top = schema.tables.level.filter(({ key }) => key !== "format").map((field) => (field.key === "style" ? { ...field, type: "choice", choices: schema.styles } : field));
  const names = Object.keys(tableOf(level.material));
  const addMaterial = (typed) => replace("Add material", ["material", freeName(new Set(names), typed, typed)], { color: "#a8a8a8" });
  return {
    heading: {
      icon: "polygon",
      title: () => "Level",
      detail: () => `${counted(itemsOf(editor.level, "room").length, "room")} · ${counted(editor.things.length, "entity", "entities")}`,
    },
    sections: [
      { rows: rows([], top.filter(({ key }) => !SOURCE.includes(key))) },
      "source" in level && { title: "Imported file", rows: rows([], top.filter(({ key }) => SOURCE.includes(key))) },
      optional("sun"),
      optional("sky"),
      {
        title: "Materials",
        adds: { placeholder: "Add one: brick, planks, rust…", words: schema.material_kinds, run: addMaterial },
        folds: names.map((name) => ({
          name,
          swatch: () => hexOf(editor.level.material?.[name]?.color) ?? "#bcbcbc",
          remove: () => replace("Remove material", ["material", name], undefined),
          rows: () => rows(["material", name], schema.tables.material),
        })),
      },
      { title: "Game", rows: rows(["game"], schema.tables.game) },
    ].filter(Boolean),
  };
}
