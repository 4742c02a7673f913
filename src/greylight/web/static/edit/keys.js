// The keyboard and the clipboard, and the sheet that lists the keys.

import { element, make } from "./panels/dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM = 1.4;
const CTRL = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";
const SHEET = {
  Edit: [
    [`${CTRL} Z`, "Undo"],
    [`${CTRL} Shift Z`, "Redo"],
    [`${CTRL} S`, "Save"],
    [`${CTRL} A`, "Select all"],
    [`${CTRL} C`, "Copy"],
    [`${CTRL} X`, "Cut"],
    [`${CTRL} V`, "Paste under the mouse"],
    [`${CTRL} D`, "Duplicate"],
    ["Delete", "Delete"],
  ],
  Arrange: [
    ["← ↑ → ↓", "Nudge; with Shift, four steps"],
    ["Q", "Rotate by 90°"],
    ["Shift Q", "Rotate by 15°"],
    [", .", "Lower or raise the floor"],
    ["< >", "Lower or raise the ceiling"],
    ["Double-click", "Split a wall"],
    ["Alt drag", "Part a wall from its neighbour"],
    [`${CTRL} drag`, "Do not snap"],
    ["Esc", "Cancel, then select nothing"],
  ],
  View: [
    ["Scroll", "Zoom at the mouse"],
    ["+ −", "Zoom"],
    ["Space drag", "Pan"],
    ["Right drag", "Pan"],
    ["F", "Fit the level"],
    ["Shift F", "Fit the selection"],
    ["[ ]", "Finer or coarser grid"],
  ],
};

/** A letter of another alphabet counts as the Latin one on the same key. */
const nameOf = ({ key, code }) =>
  /^Key/.test(code) && !/^[ -~]$/.test(key)
    ? code.slice(3)
    : key.length === 1
      ? key.toUpperCase()
      : key;
const isTyping = ({ target }) => target.matches?.("input[type=text]");

export function listenToKeys(editor, commands, toolbox, pointer) {
  const escape = () => {
    if (editor.tool.cancel?.()) return;
    if (element("tool-select").ariaPressed === "true") editor.select([]);
    toolbox.choose("V");
  };
  const withCtrl = {
    Z: ({ shiftKey }) => commands.step(shiftKey ? "redo" : "undo"),
    Y: () => commands.step("redo"),
    A: () => commands.selectAll(),
    D: () => commands.duplicate(),
  };
  const plain = {
    Escape: escape,
    Delete: () => commands.remove(),
    Backspace: () => commands.remove(),
    Q: ({ shiftKey }) => commands.rotate(shiftKey ? 15 : 90),
    F: ({ shiftKey }) => commands.fit(shiftKey),
    "[": () => commands.regrid(-1),
    "]": () => commands.regrid(1),
    ",": () => commands.raise(-1, false),
    ".": () => commands.raise(1, false),
    "<": () => commands.raise(-1, true),
    ">": () => commands.raise(1, true),
    "+": () => editor.camera.zoom(ZOOM),
    "=": () => editor.camera.zoom(ZOOM),
    "-": () => editor.camera.zoom(1 / ZOOM),
    "?": () => element("keys").showModal(),
  };
  for (const [name, way] of Object.entries(ARROWS))
    plain[name] = ({ shiftKey }) => commands.nudge(way, shiftKey ? 4 : 1);

  const act = (event) => {
    const name = nameOf(event);
    const hasCtrl = (event.ctrlKey || event.metaKey) && !event.altKey; // with Alt it is AltGr, which types [ and ]
    if (hasCtrl && name === "S") return commands.save();
    if (isTyping(event) || element("keys").open) return false;
    if (event.target.matches("select, [type=range]") && name in ARROWS) return false;
    if (pointer.isPressed && !["Escape", "[", "]"].includes(name)) return false;
    if (!hasCtrl && editor.tool.key?.(name)) return true;
    const command = (hasCtrl ? withCtrl : plain)[name];
    return command ? command(event) : !hasCtrl && !event.altKey && toolbox.choose(name);
  };
  addEventListener("keydown", (event) => {
    if (!editor.draft.document || act(event) === false) return;
    event.preventDefault();
    editor.refresh();
  });

  for (const type of ["copy", "cut"]) {
    document.addEventListener(type, (event) => {
      const text = !isTyping(event) && commands.copy();
      if (!text) return;
      event.preventDefault();
      event.clipboardData.setData("text/plain", text);
      if (type === "cut") commands.cut();
    });
  }
  document.addEventListener(
    "paste",
    (event) => isTyping(event) || commands.paste(event.clipboardData.getData("text/plain")),
  );

  const row = ([keys, does]) => [
    make("dt", {}, ...keys.split(" ").map((each) => make("kbd", {}, each))),
    make("dd", {}, does),
  ];
  element("keys").append(
    ...Object.entries(SHEET).map(([title, rows]) =>
      make("section", {}, make("h3", {}, title), make("dl", {}, ...rows.flatMap(row))),
    ),
  );
  element("keys").onclick = () => element("keys").close();
  element("show-keys").onclick = plain["?"];
}
