// Making elements. Text goes in as text nodes and nothing as markup: names come from users' files.

import { ICONS } from "../icons.js";

export { element, make, write } from "../../panels.js";

const SVG = "http://www.w3.org/2000/svg";

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS(SVG, tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", Object.hasOwn(ICONS, name) ? ICONS[name] : ICONS.prop);
  svg.append(path);
  return svg;
}

export const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
