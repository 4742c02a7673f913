// The inspector's form for the level itself, shown while nothing is selected.

import { amended, freeName, itemsOf } from "../model/level.js";
import { hexOf } from "../model/things.js";
import { capitalised, counted } from "./dom.js";
import { rowsFor, tableOf } from "./forms.js";

const SOURCE = ["source", "scale", "up", "map"];

export function levelForm(editor) {
  const { schema, level } = editor;
  const put = (table, [key, ...rest], change) =>
    amended(table, {
      [key]: rest.length ? put(tableOf(table[key]), rest, change) : change(table[key]),
    });
  const rows = (path, fields) =>
    rowsFor(editor, fields, {
      items: () => [path.reduce((table, key) => tableOf(table[key]), editor.level)],
      own: (table) => table,
      usual: (_, key) => (!path.length && key === "style" ? schema.default_style : undefined),
      write(label, keysFor, merge) {
        const change = (table) => amended(tableOf(table), keysFor(tableOf(table)));
        editor.change(
          label,
          path.length ? put(editor.level, path, change) : change(editor.level),
          merge,
        );
      },
    });
  const replace = (label, path, value) =>
    editor.change(
      label,
      put(editor.level, path, () => value),
    );
  const optional = (key) => ({
    title: capitalised(key),
    toggle: {
      isOn: key in level,
      set: (on) => replace(`${on ? "Add" : "Remove"} ${key}`, [key], on ? {} : undefined),
    },
    rows: key in level ? rows([key], schema.tables[key]) : [],
  });
  const top = schema.tables.level
    .filter(({ key }) => key !== "format")
    .map((field) =>
      field.key === "style" ? { ...field, type: "choice", choices: schema.styles } : field,
    );
  const names = Object.keys(tableOf(level.material));
  const addMaterial = (typed) =>
    replace("Add material", ["material", freeName(new Set(names), typed, typed)], {
      color: "#a8a8a8",
    });
  return {
    heading: {
      icon: "polygon",
      title: () => "Level",
      detail: () =>
        `${counted(itemsOf(editor.level, "room").length, "room")} · ${counted(editor.things.length, "entity", "entities")}`,
    },
    sections: [
      {
        rows: rows(
          [],
          top.filter(({ key }) => !SOURCE.includes(key)),
        ),
      },
      "source" in level && {
        title: "Imported file",
        rows: rows(
          [],
          top.filter(({ key }) => SOURCE.includes(key)),
        ),
      },
      optional("sun"),
      optional("sky"),
      {
        title: "Materials",
        adds: {
          placeholder: "Add one: brick, planks, rust…",
          words: schema.material_kinds,
          run: addMaterial,
        },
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
