// The art panel. It shows what the host says and sends what the artist asks; it decides nothing.
// Only `textContent` and `value` are set: names and prompts come from users.

import { identity } from "./identity.js";
import { element, make, press, write } from "./panels.js";
import { POST, route } from "./routes.js";

const SLIDER_GAP_MS = 40;
const MAX_UPLOAD_MB = 32; // as in limits.py; a browser would not read the refusal of a larger one
const ORIGINS = { object: "Chosen for this object", alike: "Chosen for all like it" };

export class Art {
  #send;
  #onToggle;
  #panel = null;
  #player;
  #worn; // what the prompt field was last filled from, so that a draft outlives other news
  #slidAt = -Infinity;
  #sliding = false;
  isOpen = false;

  constructor(send, onToggle) {
    this.#send = send;
    this.#onToggle = onToggle;
    const click = (id, act) => element(id).addEventListener("click", act);
    click("close-art", () => this.toggle(false));
    click("undo", () => this.undo());
    click("reroll", () => this.reroll());
    click("lock", () => this.lock());
    click("reset", () => send("reset"));
    click("save", () => send("save"));
    click("choose-texture", () => element("texture").click());
    click("own-strength", () => send("strength", { strength: null }));
    for (const button of element("scope").children) {
      button.addEventListener("click", () => send("reach", { scope: button.value }));
    }
    // A click leaves no focus behind, or Space would press the button again instead of jumping.
    element("art").addEventListener("mousedown", (event) => {
      if (event.target.closest("button")) event.preventDefault();
    });
    this.#listenToSlider();
    this.#listenToPrompt();
    this.#listenForFiles();
  }

  /** A new connection, whose host has yet to say whether this page may direct. */
  join() {
    this.#panel = null;
    this.toggle(false);
    element("toggle-art").hidden = true;
  }

  seat(player) {
    this.#player = player;
  }

  toggle(open = !this.isOpen) {
    if (open === this.isOpen || (open && !this.#panel)) return;
    this.isOpen = open;
    element("art").hidden = !open;
    document.body.classList.toggle("directing", open);
    press("toggle-art", open);
    if (open) document.exitPointerLock?.();
    else this.pick(null);
    this.#onToggle(open);
  }

  /** `at` is `[x, y]` in shares of the picture, or null for nothing. */
  pick(at) {
    this.#send("pick", { at });
  }

  escape() {
    if (this.isOpen && this.#panel.picked) this.pick(null);
    else this.toggle(false);
  }

  reroll() {
    if (this.isOpen) this.#send("reroll");
  }

  lock() {
    if (this.isOpen) this.#send("lock", { locked: !this.#panel.picked?.locked });
  }

  undo() {
    if (this.isOpen) this.#send("undo");
  }

  show(panel) {
    this.#panel = panel;
    element("toggle-art").hidden = false;
    this.#showStyles(panel);
    if (!this.#sliding) this.#showStrength(panel.strength);
    element("own-strength").hidden = !panel.strength_is_chosen;
    element("undo").disabled = !panel.can_undo;
    element("making").hidden = !panel.making;
    write("making", `Making ${panel.making} material${panel.making === 1 ? "" : "s"}`);
    const home = panel.file_is_made ? "Saved as you go, in" : "Your first choice creates";
    write("saved", panel.unsaved ? `Not saved. ${panel.unsaved}` : `${home} ${panel.file}`);
    element("saved").classList.toggle("alarm", Boolean(panel.unsaved));
    element("save").hidden = !panel.unsaved;
    write("problem", panel.problem ?? "");
    for (const button of element("scope").children) {
      button.setAttribute("aria-pressed", button.value === panel.scope);
    }
    element("unpicked").hidden = Boolean(panel.picked);
    element("picked").hidden = !panel.picked;
    if (panel.picked) this.#showPicked(panel.picked);
    else this.#worn = undefined;
  }

  #showStyles({ styles, style }) {
    const list = element("styles");
    for (const [name, title] of Object.entries(styles)) {
      let button = [...list.children].find(({ value }) => value === name);
      if (!button) {
        button = make("button", { value: name }, title);
        button.addEventListener("click", () => this.#send("restyle", { style: name }));
        list.append(button);
      }
      button.setAttribute("aria-pressed", name === style);
    }
    for (const button of [...list.children]) if (!(button.value in styles)) button.remove();
  }

  #showStrength(strength) {
    element("strength").value = strength;
    element("strength").style.setProperty("--share", `${strength * 100}%`);
    write("strength-value", `${Math.round(strength * 100)}%`);
  }

  #showPicked(picked) {
    const { prompt, texture, seed, locked, fixed } = picked;
    write("picked-class", picked.surface_class);
    write("picked-node", picked.node);
    write("picked-material", picked.material);
    element("picked-node").title = picked.node;
    write("fixed", fixed ?? "");
    element("wardrobe").hidden = Boolean(fixed);

    const own = prompt ? "From the style" : "Its own look";
    const origin = locked ? "Locked for every style" : (ORIGINS[picked.chosen_for] ?? own);
    write("origin", prompt ? `${origin} · seed ${seed}` : origin);
    write("worn-texture", texture ?? "");
    write("ignored", picked.ignored ?? "");
    const worn = JSON.stringify([picked.node, picked.surface_class, prompt]);
    if (worn !== this.#worn) element("prompt").value = prompt ?? "";
    this.#worn = worn;

    write("lock-label", locked ? "Unlock" : "Lock");
    press("lock", locked);
    element("lock").disabled = !prompt && !texture && !locked;
    element("reroll").disabled = locked || !prompt;
    element("reset").disabled = locked || !picked.chosen_for;
    for (const id of ["prompt", "choose-texture", "words"]) element(id).disabled = locked;
    this.#showDraft();
  }

  #showDraft() {
    const draft = element("prompt").value.trim();
    element("apply").disabled = !draft || draft === this.#panel.picked?.prompt;
    const typed = draft.toLowerCase().split(/[^a-z]+/);
    for (const button of element("conditions").children) {
      button.setAttribute("aria-pressed", typed.includes(button.textContent));
    }
  }

  #listenToSlider() {
    const slider = element("strength");
    slider.addEventListener("pointerdown", () => (this.#sliding = true));
    addEventListener("pointerup", () => {
      if (this.#sliding) slider.blur();
      this.#sliding = false;
    });
    slider.addEventListener("input", () => {
      this.#showStrength(slider.valueAsNumber);
      if (performance.now() - this.#slidAt < SLIDER_GAP_MS) return;
      this.#slidAt = performance.now();
      this.#send("strength", { strength: slider.valueAsNumber, held: true });
    });
    for (const type of ["change", "pointerup"]) {
      slider.addEventListener(type, () => this.#send("strength", { strength: slider.valueAsNumber }));
    }
  }

  #listenToPrompt() {
    const field = element("prompt");
    const apply = (text) => {
      field.value = text;
      field.blur(); // so that the keys walk again
      this.#showDraft();
      if (text.trim()) this.#send("wear", { prompt: text.toWellFormed?.() ?? text });
    };
    field.addEventListener("input", () => this.#showDraft());
    field.addEventListener("keydown", (event) => {
      if (event.key === "Escape") field.blur();
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      apply(field.value);
    });
    element("apply").addEventListener("click", () => apply(field.value));
    for (const button of element("kinds").children) {
      button.addEventListener("click", () => apply(button.textContent));
    }
    for (const button of element("conditions").children) {
      const word = button.textContent;
      button.addEventListener("click", () => {
        const without = field.value.replace(new RegExp(`(,\\s*)?\\b${word}\\b`, "gi"), "");
        const parts = without === field.value ? [without, word] : without.split(",");
        apply(parts.map((part) => part.trim()).filter(Boolean).join(", "));
      });
    }
  }

  #listenForFiles() {
    element("texture").addEventListener("change", ({ target }) => {
      this.#upload(target.files[0]);
      target.value = ""; // or the same file, saved again, could not be chosen
    });
    // Without these, a dropped picture would replace the game in this tab.
    addEventListener("dragover", (event) => this.isOpen && event.preventDefault());
    addEventListener("drop", (event) => {
      if (!this.isOpen || !event.dataTransfer.files.length) return;
      event.preventDefault();
      this.#upload(event.dataTransfer.files[0]);
    });
  }

  async #upload(file) {
    if (!file) return;
    if (file.size > MAX_UPLOAD_MB * 2 ** 20) {
      return write("problem", `That file is over ${MAX_UPLOAD_MB} MB. Reduce it.`);
    }
    write("problem", "");
    const address = route("texture", { player: this.#player, name: file.name });
    const headers = { "Greylight-Host": identity.host };
    try {
      const response = await fetch(address, { ...POST, headers, body: file });
      if (!response.ok) write("problem", await response.text());
    } catch {
      write("problem", "That file could not be sent. Give one picture, not a folder.");
    }
  }
}
