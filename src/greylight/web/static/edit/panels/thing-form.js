// The inspector's form for the selected entities: the fields that all of them have.

import { sizeOf } from "../model/things.js";
import { capitalised, counted } from "./dom.js";
import { rowsFor, tableOf } from "./forms.js";

const RARE = [
  "toward",
  "protected",
  "pitch",
  "roll",
  "offset",
  "vertical",
  "glow",
  "direction",
  "repeat",
  "step",
  "sag",
  "from",
  "slide",
];

export function thingForm(editor, things) {
  const { schema } = editor;
  const ids = new Set(things.map(({ id }) => id));
  const items = () => editor.things.filter(({ id }) => ids.has(id));
  const fieldsOf = ({ kind, other, spec }) => {
    if (other)
      return other.adoptable ? [] : schema.tables.amend.filter(({ key }) => key in other.amend);
    const fields = Object.hasOwn(schema.entities, kind) ? schema.entities[kind].fields : [];
    // The height of letters and the thickness of a pipe are one number.
    return fields.map((field) =>
      field.key === "size" && (spec.text || spec.from)
        ? { ...field, type: "number", default: null }
        : field,
    );
  };
  const [first, ...rest] = things.map(fieldsOf);
  const isShared = ({ key, type }) =>
    rest.every((fields) => fields.some((field) => field.key === key && field.type === type));
  const fields = first.filter(
    (field) =>
      isShared(field) && field.key !== "kind" && (field.key !== "name" || things.length === 1),
  );
  const binding = {
    items,
    own: ({ other, spec, name }) => (other ? tableOf(editor.level.amend?.[name]) : spec),
    usual: (thing, key) =>
      thing.other
        ? thing.other.amend[key]
        : key === "name"
          ? thing.name
          : key === "size" && thing.spec.at
            ? sizeOf({ kind: thing.kind })
            : undefined,
    write: (label, keysFor, merge) =>
      editor.setKeys(label, items(), (thing) => exclusive(keysFor(thing), thing), merge),
  };
  const [{ kind, color, other }] = things;
  const isRare = ({ key }) => !other && (RARE.includes(key) || (key === "to" && kind === "prop"));
  const kinds = new Set(things.map((thing) => thing.kind));
  const adopts = things.some((thing) => thing.other?.adoptable);
  const origin =
    other?.origin === "placed"
      ? "Greylight placed this, as the level had none."
      : "This comes from the imported file.";
  return {
    heading: {
      icon: kinds.size === 1 ? kind : "prop",
      tint: color,
      title: () =>
        things.length > 1 ? counted(things.length, "entity", "entities") : items()[0]?.name,
      detail: () => [...kinds].map((each) => capitalised(String(each))).join(", "),
    },
    sections: [
      {
        rows: rowsFor(
          editor,
          fields.filter((field) => !isRare(field)),
          binding,
        ),
        note:
          other &&
          `${origin} ${adopts ? "Moving or editing it makes it the level file's own." : "It keeps its shape and place."}`,
        action: adopts && { label: "Edit", run: () => editor.adopt() },
      },
      { title: "More", rows: rowsFor(editor, fields.filter(isRare), binding) },
    ],
  };
}

/** Setting a key takes off those that cannot stand beside it. */
function exclusive(keys, { kind, spec }) {
  const rivals = {
    yaw: ["toward"],
    toward: ["yaw"],
    ...(kind === "lamp" && { shape: ["text"], text: spec.text ? [] : ["shape", "size"] }),
  };
  const dropped = Object.keys(keys).flatMap((key) =>
    keys[key] === undefined ? [] : (rivals[key] ?? []),
  );
  const needsStep = keys.repeat > 1 && !spec.step;
  return {
    ...Object.fromEntries(dropped.map((key) => [key, undefined])),
    ...keys,
    ...(needsStep && { step: [sizeOf(spec)[0] * 2, 0, 0] }),
  };
}
