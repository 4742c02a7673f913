// Shows the forms of what is selected. They are built anew only when their fields would differ,
// so that one being typed in or dragged stays under the hand.

import { ID, itemsOf } from "../model/level.js";
import { element, icon, make } from "./dom.js";
import { fieldRow } from "./fields.js";
import { levelForm } from "./level-form.js";
import { roomForm } from "./room-form.js";
import { thingForm } from "./thing-form.js";

export class Inspector {
  #editor;
  #shape = null;
  #shown = [];
  #updates = [];

  constructor(editor) {
    this.#editor = editor;
  }

  show() {
    const editor = this.#editor;
    const state = [editor.level, editor.selection, editor.findings];
    if (state.every((part, at) => part === this.#shown[at])) return;
    this.#shown = state;
    const { level, selectedRooms: rooms, selectedThings: things } = editor;
    const shape = JSON.stringify(
      rooms.length || things.length
        ? [...rooms, ...things]
            .map(({ id, spec }) => [id, ...["steps", "text", "from"].map((key) => key in spec)])
            .sort()
        : [
            ...["source", "sun", "sky"].map((key) => key in level),
            Object.keys(level.material ?? {}),
          ],
    );
    if (shape !== this.#shape) {
      const forms = [
        rooms.length && roomForm(editor, rooms),
        things.length && thingForm(editor, things),
      ].filter(Boolean);
      this.#updates = [];
      if (element("inspector").contains(document.activeElement)) document.activeElement.blur();
      element("inspector").replaceChildren(
        ...(forms.length ? forms : [levelForm(editor)]).flatMap((form) => this.#form(form)),
      );
    }
    this.#shape = shape;
    for (const update of this.#updates) update();
    this.#markFaults();
  }

  #markFaults() {
    const { level, selection, findings } = this.#editor;
    const own = findings.problems.filter(({ table, index }) =>
      selection.has(itemsOf(level, table)[index]?.[ID]),
    );
    for (const row of element("inspector").querySelectorAll(".field")) {
      row.classList.toggle(
        "faulty",
        own.some(({ key }) => key === row.dataset.key),
      );
    }
  }

  #form({ heading, sections }) {
    const [title, detail] = [make("h2"), make("span")];
    this.#updates.push(
      () => ([title.textContent, detail.textContent] = [heading.title(), heading.detail()]),
    );
    const head = make("div", { className: "heading" }, icon(heading.icon), title, detail);
    if (heading.tint) head.style.setProperty("--tint", heading.tint);
    const isEmpty = ({ rows = [], note, toggle, adds }) =>
      !rows.length && !note && !toggle && !adds;
    return [
      head,
      ...sections.filter((section) => !isEmpty(section)).map((section) => this.#section(section)),
    ];
  }

  #section({ title, rows = [], note, action, toggle, adds, folds = [] }) {
    const toggler =
      toggle &&
      make("input", {
        type: "checkbox",
        checked: toggle.isOn,
        ariaLabel: title,
        onchange: () => toggle.set(!toggle.isOn),
      });
    const fields = this.#fields(rows);
    if (note) fields.append(make("p", { className: "note" }, note));
    if (action) fields.append(make("button", { onclick: action.run }, action.label));
    const head = make(
      "div",
      { className: "title" },
      title && make("h3", {}, title),
      toggler,
      ...(adds ? adder(adds) : []),
    );
    return make("section", {}, head, fields, ...folds.map((fold) => this.#fold(fold)));
  }

  #fields(rows) {
    const made = rows.map(([field, binding]) => fieldRow(field, binding));
    const node = make("div", { className: "fields" }, ...made.map((row) => row.node));
    this.#updates.push(...made.map((row) => row.show));
    return node;
  }

  #fold({ name, swatch, remove, rows }) {
    const chip = make("i");
    this.#updates.push(() => (chip.style.background = swatch()));
    const summary = make(
      "summary",
      {},
      chip,
      make("span", {}, name),
      make("button", { className: "bare", onclick: remove }, "Remove"),
    );
    const details = make("details", {}, summary);
    const open = () => {
      details.append(this.#fields(rows()));
      for (const update of this.#updates) update();
    };
    details.addEventListener("toggle", open, { once: true });
    return details;
  }
}

function adder({ placeholder, words, run }) {
  const input = make("input", {
    type: "text",
    placeholder,
    ariaLabel: placeholder,
    maxLength: 60,
    spellcheck: false,
    className: "adder",
  });
  input.setAttribute("list", "material-words");
  input.onkeydown = ({ key }) => {
    if (key === "Enter" && input.value.trim()) run(input.value.trim());
    if (key === "Enter" || key === "Escape") input.blur();
  };
  return [
    input,
    make("datalist", { id: "material-words" }, ...words.map((word) => new Option(word))),
  ];
}
