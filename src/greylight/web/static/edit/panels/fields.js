// One row of the inspector for each type of field in the host's schema.
//
// A row is bound to any number of items by `{ values(), usual(), set(change, merge), options() }`.
// `values()` has each item's own value or undefined, `usual()` what each has when it gives none,
// and `set` is given a function from an item's present value to its next.

import { same } from "../model/level.js";
import { hexOf } from "../model/things.js";
import { MIXED, numberBox, textBox } from "./boxes.js";
import { capitalised, icon, make } from "./dom.js";

const SCRUB_PX = 6; // for each step
const LABELS = {
  at: "Position",
  color: "Colour",
  sky: "Open sky",
  floor_material: "Floor",
  wall_material: "Walls",
  ceiling_material: "Ceiling",
  target: "Targets",
};
const AXES = { point: "XYZ", vector: "XYZ", size: "XYZ", plan: "XZ" };
let lastId = 0;

const agreed = (values) => (values.every((value) => same(value, values[0])) ? values[0] : MIXED);
const present = ({ values, usual }) => values().map((value, at) => value ?? usual()[at]);
export const labelOf = (key) => LABELS[key] ?? capitalised(key.replaceAll("_", " "));

/** `{ node, show() }` */
export function fieldRow(field, bound) {
  const label = make("label", { htmlFor: `field-${++lastId}` }, labelOf(field.key));
  const control = (CONTROLS[field.type] ?? CONTROLS.text)(field, bound, label);
  const unset = () => bound.set(() => undefined, false);
  const reset = make(
    "button",
    { className: "bare reset", title: "Back to the default", tabIndex: -1, onclick: unset },
    icon("close"),
  );
  const body = make(
    "div",
    { className: field.type === "targets" ? "chips" : "" },
    ...control.nodes,
  );
  const node = make("div", { className: "field", title: field.help }, label, body, reset);
  node.dataset.key = field.key;
  node.classList.toggle(
    "wide",
    field.type in AXES || field.type === "targets" || field.key === "message",
  );
  node.classList.toggle("scrubs", ["number", "integer"].includes(field.type));
  body.querySelector("input:not([type=color]), select").id = label.htmlFor;
  const show = () => {
    reset.disabled = field.required || bound.values().every((value) => value === undefined);
    control.show(agreed(bound.values()), agreed(bound.usual()));
  };
  return { node, show };
}

function number(field, bound, label) {
  const box = numberBox(field, bound.set);
  label.onpointerdown = (down) => {
    let [done, isBegun] = [0, false];
    label.setPointerCapture(down.pointerId);
    label.onpointermove = ({ clientX }) => {
      const steps = Math.trunc((clientX - down.clientX) / SCRUB_PX);
      if (steps === done) return;
      box.nudge(steps - done, isBegun);
      [done, isBegun] = [steps, true];
    };
    label.onlostpointercapture = () => (label.onpointermove = null);
    label.onclick = () => !isBegun;
  };
  return { nodes: [box.input], show: (value, usual) => box.show(value, usual ?? "Default") };
}

function vector(field, bound) {
  const count = AXES[field.type].length;
  const spread = (value) =>
    Array.isArray(value) ? value : Number.isFinite(value) ? Array(count).fill(value) : undefined;
  const boxes = [...AXES[field.type]].map((_, axis) =>
    numberBox({ ...field, type: "number", max: undefined }, (change, merge) =>
      bound.set((value) => {
        const parts = spread(value) ?? Array(count).fill(field.type === "size" ? change(0) : 0);
        const at = parts.length > count && axis ? axis + 1 : axis; // `toward` may have a height
        const next = change(parts[at]);
        return next === undefined ? (field.required ? value : undefined) : parts.with(at, next);
      }, merge),
    ),
  );
  boxes.forEach(
    ({ input }, axis) => (input.ariaLabel = `${labelOf(field.key)} ${AXES[field.type][axis]}`),
  );
  const part = (values, axis) =>
    agreed(values.map((value) => spread(value)?.at(axis === count - 1 ? -1 : axis)));
  return {
    nodes: boxes.map(({ input }, axis) =>
      make("span", { className: "axis" }, make("i", {}, AXES[field.type][axis]), input),
    ),
    show: () =>
      boxes.forEach((box, axis) => box.show(part(bound.values(), axis), part(bound.usual(), axis))),
  };
}

function text(field, bound) {
  const box = textBox((typed) =>
    bound.set(() => typed.replaceAll("\\n", "\n") || undefined, false),
  );
  return {
    nodes: [box.input],
    show: (value, usual) => box.show(value?.replaceAll?.("\n", "\\n") ?? value, usual),
  };
}

function bool(field, bound) {
  const input = make("input", { type: "checkbox" });
  input.onchange = () => {
    const { checked } = input;
    bound.set(() => (agreed(bound.usual()) === checked ? undefined : checked), false);
  };
  const show = () => {
    const value = agreed(present(bound).map(Boolean));
    Object.assign(input, { checked: value === true, indeterminate: value === MIXED });
  };
  return { nodes: [input], show };
}

function color(field, bound) {
  const well = make("input", { type: "color", ariaLabel: labelOf(field.key) });
  let isBegun = false;
  well.oninput = () => {
    const { value } = well;
    bound.set(() => value, isBegun);
    isBegun = true;
  };
  well.onchange = () => (isBegun = false);
  const box = textBox((typed) => {
    const hex = hexOf(typed.replace(/^#?/, "#"));
    if (hex || !typed) bound.set(() => hex ?? undefined, false);
  });
  const show = (...values) => {
    const [own, usual] = values.map((value) => (value === MIXED ? value : hexOf(value)));
    box.show(own, usual ?? "None");
    if (!isBegun) well.value = [own, usual].find((hex) => typeof hex === "string") ?? "#808080";
    well.classList.toggle("unset", typeof (own ?? usual) !== "string");
  };
  return { nodes: [well, box.input], show };
}

function fill(select, first, names) {
  if (
    same(
      [first, ...names],
      [...select.options].map((option) => option.textContent),
    )
  )
    return;
  select.replaceChildren(new Option(first, ""), ...names.map((name) => new Option(name, name)));
}

function choice(field, bound) {
  const select = make("select");
  select.onchange = () => {
    const { value } = select;
    bound.set(() => value || undefined, false);
  };
  const show = (value, usual) => {
    const own = value === MIXED ? "" : String(value ?? "");
    const names = new Set([...(bound.options() ?? field.choices), ...(own ? [own] : [])]);
    const isPlain = usual === MIXED || (field.type === "material" && field.key.startsWith(usual));
    const unset = isPlain
      ? "Default"
      : usual
        ? `${usual} (default)`
        : field.type === "key"
          ? "None"
          : "Default";
    fill(select, value === MIXED ? "Mixed" : unset, [...names]);
    select.value = own;
    select.classList.toggle("unset", !own);
  };
  return { nodes: [select], show };
}

function targets(field, bound) {
  const select = make("select", { className: "unset" });
  const change = (edit) =>
    bound.set((value) => {
      const names = [...new Set(edit([value ?? []].flat()))];
      return names.length > 1 ? names : names[0];
    }, false);
  select.onchange = () => {
    const { value } = select;
    select.value = "";
    change((names) => [...names, value]);
  };
  let shown;
  const show = () => {
    const names = [
      ...new Set(
        present(bound)
          .flatMap((value) => value ?? [])
          .map(String),
      ),
    ];
    fill(
      select,
      "Add…",
      bound.options().filter((name) => !names.includes(name)),
    );
    if (same(names, shown)) return;
    shown = names;
    const chip = (name) =>
      make(
        "button",
        {
          title: "Cut this wire",
          onclick: () => change((all) => all.filter((each) => each !== name)),
        },
        name,
        icon("close"),
      );
    while (select.previousSibling) select.previousSibling.remove();
    select.before(...names.map(chip));
  };
  return { nodes: [select], show };
}

const CONTROLS = {
  number,
  integer: number,
  text,
  bool,
  color,
  targets,
  choice,
  material: choice,
  key: choice,
  point: vector,
  vector,
  size: vector,
  plan: vector,
};
