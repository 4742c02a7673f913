// The inspector's form for the selected rooms.

import * as g from "../model/geometry.js";
import { withRoomKeys } from "../model/heights.js";
import { HEIGHT_M } from "../model/plan.js";
import { stepsFor } from "../model/rooms.js";
import { counted } from "./dom.js";
import { rowsFor } from "./forms.js";

const FLIGHT = ["steps", "rise_to", "direction"];

function inherited(room, key) {
  const { parent } = room;
  if (key === "name") return room.name;
  if (key === "floor") return parent?.floor ?? 0;
  if (key === "ceiling") return parent?.ceiling ?? g.mm(room.top + HEIGHT_M);
  if (key === "sky") return parent?.sky ?? false;
  if (key.endsWith("_material"))
    return parent ? (parent.spec[key] ?? inherited(parent, key)) : key.split("_")[0];
}

export function roomForm(editor, rooms) {
  const ids = new Set(rooms.map(({ id }) => id));
  const items = () => editor.plan.rooms.filter(({ id }) => ids.has(id));
  const write = (label, keysFor, merge) =>
    editor.change(label, withRoomKeys(editor.level, ids, keysFor), merge);
  const rows = (isWanted) =>
    rowsFor(
      editor,
      editor.schema.tables.room.filter(({ key }) => key !== "outline" && isWanted(key)),
      { items, own: ({ spec }) => spec, usual: inherited, write },
    );
  const isFinish = (key) => key === "color" || key.endsWith("_material");
  const flight = ({ floor, box }) => {
    const [width, depth] = g.extentOf(box);
    return { steps: stepsFor(1), rise_to: floor + 1, direction: width >= depth ? [1, 0] : [0, -1] };
  };
  const hasStairs = rooms.every(({ spec }) => FLIGHT.some((key) => key in spec));
  const setStairs = (on) =>
    write(
      on ? "Make stairs" : "Remove stairs",
      on ? flight : () => Object.fromEntries(FLIGHT.map((key) => [key, undefined])),
    );
  const detail = () => {
    const area = `${Math.round(items().reduce((sum, room) => sum + (ids.has(room.parent?.id) ? 0 : room.area), 0) * 10) / 10} m²`;
    const [room] = items();
    return rooms.length > 1 || !room
      ? area
      : `${g.extentOf(room.box).map(g.mm).join(" × ")} m · ${area}${room.parent ? ` · in ${room.parent.name}` : ""}`;
  };
  return {
    heading: {
      icon: hasStairs ? "stairs" : rooms[0].isSolid ? "pillar" : "room",
      title: () => (rooms.length > 1 ? counted(rooms.length, "room") : items()[0]?.name),
      detail,
    },
    sections: [
      {
        rows: [
          ...rows((key) => key === "name" && rooms.length === 1),
          ...rows((key) => key === "sky"),
          ...rows((key) => !["name", "sky", ...FLIGHT].includes(key) && !isFinish(key)),
        ],
      },
      {
        title: "Materials",
        rows: [
          ...rows((key) => isFinish(key) && key !== "color"),
          ...rows((key) => key === "color"),
        ],
      },
      {
        title: "Stairs",
        toggle: { isOn: hasStairs, set: setStairs },
        rows: hasStairs ? rows((key) => FLIGHT.includes(key)) : [],
      },
    ],
  };
}
