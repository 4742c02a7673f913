// The boxes that text and numbers are typed in.

import { clamp, mm } from "../model/geometry.js";
import { make } from "./dom.js";

/** In place of a value, where the selected items differ. */
export const MIXED = Symbol("mixed");
const STEPS = { yaw: 15, pitch: 5, roll: 5, cone: 5, intensity: 1, glow: 1 };

/** Enter keeps what was typed and Esc drops it. Either hands the keys back to the map. */
export function textBox(commit) {
  const input = make("input", { type: "text", spellcheck: false, autocomplete: "off" });
  let [shown, isTyped] = ["", false];
  const finish = (keeps) => {
    if (isTyped && keeps) commit(input.value.trim());
    [input.value, isTyped] = [shown, false];
  };
  input.oninput = () => (isTyped = true);
  input.onfocus = () => input.select();
  input.onblur = () => finish(true);
  input.addEventListener("keydown", ({ key }) => {
    if (key !== "Enter" && key !== "Escape") return;
    finish(key === "Enter");
    input.blur();
  });
  const show = (value, usual) => {
    shown = value === MIXED ? "" : String(value ?? "");
    if (!isTyped && input.value !== shown) input.value = shown;
    input.placeholder = value === MIXED || usual === MIXED ? "Mixed" : String(usual ?? "");
  };
  return { input, show, finish };
}

/** Takes sums such as "3 + 0.25", and a comma for the point. Arrow keys step it. */
export function numberBox(field, set) {
  const step = STEPS[field.key] ?? (field.type === "integer" ? 1 : field.max <= 4 ? 0.05 : 0.25);
  const lawful = (value) =>
    clamp(
      field.type === "integer" ? Math.round(value) : mm(value),
      field.min ?? -Infinity,
      field.max ?? Infinity,
    );
  const box = textBox((text) => {
    const terms = text
      .replaceAll(",", ".")
      .replaceAll("−", "-")
      .replace(/\s|m$/g, "")
      .split(/(?=[+-])/);
    const value = terms.reduce((sum, term) => sum + Number(term), 0);
    if (!text) set(() => undefined, false);
    else if (Number.isFinite(value)) set(() => lawful(value), false);
  });
  const nudge = (steps, merge) =>
    set((value) => lawful((Number(value) || 0) + steps * step), merge);
  box.input.inputMode = "decimal";
  box.input.addEventListener("keydown", (event) => {
    const sign = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!sign) return;
    event.preventDefault();
    box.finish(true);
    nudge(sign * (event.shiftKey ? 4 : 1), event.repeat);
  });
  return { ...box, nudge };
}
