// Playing with others: the scoreboard, this player's name, the invitation and saving.
// Only `textContent` and `value` are set: names come from strangers.

import { element, make, press, toast, write } from "./panels.js";

export class Company {
  #send;
  #hello = null;
  #player = null;
  #scores = null;

  /** `rename(name)` is called with a newly chosen name. */
  constructor(send, rename) {
    this.#send = send;
    const field = element("name");
    field.addEventListener("input", () => this.#showDraft());
    field.addEventListener("keydown", ({ key }) => key === "Escape" && field.blur());
    element("naming").addEventListener("submit", (event) => {
      event.preventDefault();
      document.activeElement.blur(); // so that the keys walk again
      const name = field.value.trim();
      if (name && name !== this.#player) rename(name.toWellFormed?.() ?? name);
    });
    element("close-invite").addEventListener("click", () => (element("invite").hidden = true));

    // Tab moves between fields as usual once one of them has the focus.
    addEventListener("keydown", (event) => {
      if (event.code !== "Tab" || event.target !== document.body) return;
      if (event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return;
      if (document.body.classList.contains("directing") || !element("notice").hidden) return;
      event.preventDefault();
      this.toggleScores(true);
    });
    addEventListener("keyup", ({ code }) => code === "Tab" && this.toggleScores(false));
    addEventListener("blur", () => this.toggleScores(false));
  }

  greet(hello) {
    this.#hello = hello;
    element("save-game").hidden = element("copy-invitation").hidden = !hello.hosts;
    element("naming").hidden = !hello.may_rename;
  }

  seat(player) {
    this.#player = player;
    if (document.activeElement !== element("name")) element("name").value = player;
    this.#showDraft();
    this.showScores(this.#scores);
  }

  toggleScores(open = element("scores").hidden) {
    element("scores").hidden = !open;
    press("toggle-scores", open);
  }

  showScores(scores) {
    this.#scores = scores;
    if (!scores) return;
    write("goal", scores.winner === null ? scores.goal : `${scores.winner} wins`);
    element("score-rows").replaceChildren(...scores.players.map((row) => this.#row(row)));
    const own = scores.players.find(({ name }) => name === this.#player);
    element("own-color").style.background = own?.color ?? "";
  }

  save() {
    if (this.#hello?.hosts) this.#send("keep");
  }

  async invite() {
    if (!this.#hello?.hosts) return;
    const { invitation, is_shared } = this.#hello;
    const reach = is_shared
      ? "Anyone who has it can join."
      : "It works on this computer only.\nFor others, start with --host 0.0.0.0 or --public URL.";
    try {
      await navigator.clipboard.writeText(invitation);
      toast(`Invitation copied. ${reach}`);
    } catch {
      // There is no clipboard outside a secure context.
      document.exitPointerLock?.();
      write("invite-note", `Copy this link. ${reach}`);
      element("invite").hidden = false;
      element("invite-link").value = invitation;
      element("invite-link").select();
    }
  }

  #showDraft() {
    const draft = element("name").value.trim();
    element("renaming").hidden = !draft || draft === this.#player;
  }

  #row({ name, color, score, deaths }) {
    const swatch = make("i", { className: "swatch" });
    swatch.style.background = color;
    const who = make("th", { scope: "row" }, swatch, make("bdi", {}, name));
    const counts = [score, deaths].map((textContent) => make("td", { textContent }));
    return make("tr", { className: name === this.#player ? "own" : "" }, who, ...counts);
  }
}
