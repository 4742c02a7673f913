// The tools and their keys, the hint line, and the map's own controls.

import { GRID_STEPS_M } from "../editor.js";
import { metres } from "../map/pen.js";
import { KINDS } from "../model/things.js";
import { Polygon, Rectangle } from "../tools/outline.js";
import { Partition, PlaceDoor, PlaceThing, PlayHere } from "../tools/place.js";
import { Select } from "../tools/select.js";
import { Wire } from "../tools/wire.js";
import { element, icon, make, write } from "./dom.js";

/**
 * For each group, `[name, key, label, class]`. The name is also the icon's, and an entity's kind.
 */
const GROUPS = {
  "": [
    ["select", "V", "Select", Select],
    ["play", "Y", "Play here", PlayHere],
  ],
  Build: [
    ["room", "R", "Room", Rectangle],
    ["polygon", "P", "Polygon", Polygon],
    ["pillar", "C", "Pillar", Rectangle],
    ["stairs", "S", "Stairs", Rectangle],
    ["door", "D", "Door", PlaceDoor],
    ["partition", "W", "Wall", Partition],
  ],
  Place: [
    ["spawn", "N", "Spawn", PlaceThing],
    ["lamp", "L", "Lamp", PlaceThing],
    ["prop", "O", "Prop", PlaceThing],
    ["wall", "B", "Breakable", PlaceDoor],
    ["health", "H", "Health", PlaceThing],
    ["ammo", "A", "Ammo", PlaceThing],
  ],
  Logic: [
    ["key", "K", "Key", PlaceThing],
    ["switch", "U", "Switch", PlaceThing],
    ["trigger", "T", "Trigger", PlaceThing],
    ["lift", "E", "Lift", PlaceThing],
    ["goal", "G", "Goal", PlaceThing],
    ["wire", "X", "Wire", Wire],
  ],
};
const PLAYING = [
  "Playing",
  "W A S D walk, Space jumps, E opens and uses, a click shoots. Esc returns to the map.",
];

export class Toolbox {
  #editor;
  #tools = [];

  constructor(editor) {
    this.#editor = editor;
    for (const [title, tools] of Object.entries(GROUPS)) {
      if (title) element("tools").append(make("h3", {}, title));
      for (const [name, key, label, Tool] of tools) {
        const tool = new Tool(editor, name);
        const button = make(
          "button",
          { id: `tool-${name}`, title: `${label} (${key})`, onclick: () => editor.use(tool) },
          icon(name),
          label,
          make("kbd", {}, key),
        );
        if (name in KINDS) button.style.setProperty("--tint", KINDS[name].color);
        element("tools").append(button);
        this.#tools.push({ key, label, tool, button });
      }
    }
    element("step").append(...GRID_STEPS_M.map((step) => new Option(`${step} m`, step)));
    element("step").onchange = ({ target }) => {
      editor.step = Number(target.value);
      element("map").focus();
      editor.refresh();
    };
    element("cut").oninput = ({ target }) => {
      editor.below = target.value === target.max ? null : Number(target.value);
      editor.refresh();
    };
    this.choose("V");
  }

  /** Says whether that is a tool's key. */
  choose(key) {
    const found = this.#tools.find((each) => each.key === key);
    if (found) this.#editor.use(found.tool);
    return Boolean(found);
  }

  show(isPlaying) {
    const { tool, mouse, step, below, findings } = this.#editor;
    for (const each of this.#tools) {
      if (each.button.ariaPressed !== String(each.tool === tool))
        each.button.ariaPressed = each.tool === tool;
    }
    const [name, hint] = isPlaying
      ? PLAYING
      : [this.#tools.find((each) => each.tool === tool).label, tool.hint];
    write("tool-name", name);
    write("hint", hint);
    write("where", mouse ? `x ${metres(mouse.point[0])}   z ${metres(mouse.point[1])}` : "");
    element("step").value = step;
    element("cutting").hidden = !findings.backdrop;
    if (!findings.backdrop) return;
    const [min, max] = [
      Math.floor(findings.backdrop.heights[0]),
      Math.ceil(findings.backdrop.heights[1]) + 1,
    ];
    Object.assign(element("cut"), { min, max, value: below ?? max });
    write("cut-value", below === null ? "none" : `${metres(below)} m`);
  }
}
