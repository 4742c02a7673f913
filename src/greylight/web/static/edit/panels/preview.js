// The 3D view, which is the play page in a frame, and the divider between it and the map.

import { identity, key } from "../../identity.js";
import { element } from "./dom.js";

const WIDTH = "greylight editor column";
const SHARES = { usual: 34, large: 62, step: 2 }; // of the window's width, in hundredths

export class Preview {
  isPlaying = false;
  #editor;
  #share = SHARES.usual;
  #selection = null;

  constructor(editor, save) {
    this.#editor = editor;
    addEventListener("message", ({ source, origin, data }) => {
      if (origin !== location.origin || source !== element("game").contentWindow) return;
      this.isPlaying = data.isPlaying ?? this.isPlaying;
      document.body.classList.toggle("playing", this.isPlaying);
      if ("isDirecting" in data) document.body.classList.toggle("directing", data.isDirecting);
      if (data.isLeft) element("map").focus();
      if (data.wantsSave) save();
      editor.refresh();
    });
    this.#listenToDivider();
  }

  show() {
    const { isEmpty, findings, selection } = this.#editor;
    const game = element("game");
    if (!game.src)
      game.src = `../?${new URLSearchParams({ key })}#${new URLSearchParams({ host: identity.host })}`;
    // The art panel covers the inspector, which is wanted as soon as something is selected.
    if (selection !== this.#selection && selection.size)
      game.contentWindow.postMessage({ closesArt: true }, location.origin);
    this.#selection = selection;
    element("no-game").hidden = !isEmpty;
    element("stale").hidden =
      isEmpty || !findings.problems.some(({ severity }) => severity === "error");
  }

  #resize(share) {
    this.#share = Math.max(15, Math.min(85, share));
    document.documentElement.style.setProperty("--column", `${this.#share}vw`);
    try {
      localStorage.setItem(WIDTH, this.#share);
    } catch {} // a browser may forbid storage
  }

  #listenToDivider() {
    const divider = element("divider");
    try {
      this.#resize(Number(localStorage.getItem(WIDTH)) || SHARES.usual);
    } catch {}
    divider.onpointerdown = (event) => {
      event.preventDefault();
      divider.setPointerCapture(event.pointerId);
    };
    divider.onpointermove = ({ pointerId, clientX }) =>
      divider.hasPointerCapture(pointerId) && this.#resize(100 * (1 - clientX / innerWidth));
    divider.ondblclick = () =>
      this.#resize(this.#share < SHARES.large ? SHARES.large : SHARES.usual);
    divider.onkeydown = (event) => {
      const sign = { ArrowLeft: 1, ArrowRight: -1 }[event.key];
      if (!sign) return;
      event.stopPropagation();
      this.#resize(this.#share + sign * SHARES.step);
    };
  }
}
