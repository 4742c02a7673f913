// Keyboard and mouse. Every press and release is sent as it happens, so no tap is too short.

// By `event.code`, the key's place, so that WASD is the same four keys on every layout.
const BUTTONS = {
  KeyW: "forward",
  KeyS: "back",
  KeyA: "left",
  KeyD: "right",
  ArrowUp: "forward",
  ArrowDown: "back",
  ArrowLeft: "turn_left",
  ArrowRight: "turn_right",
  Space: "jump",
  KeyE: "use",
  KeyF: "fire", // many trackpads ignore clicks while a key is held
  Mouse: "fire",
};
const DEGREES_PER_PIXEL = 0.11;
const MAX_AIM_DEGREES = 180; // in one message
const AIM_GAP_MS = 4; // a gaming mouse reports far more often than the world ticks
const CLICK_PIXELS = 5; // a press that moves less is a click, and turns nothing

export class Input {
  #send;
  #down = new Set();
  #moved = { x: 0, y: 0 };
  #aimedAt = -Infinity;
  #aimTimer;
  /** While set, the pointer stays free and this is called with each click on the stage. */
  onClick = null;

  /** `shortcuts` maps a key's code to a function of its event. */
  constructor(stage, send, shortcuts) {
    this.#send = send;
    const locked = () => document.pointerLockElement === stage;
    let dragging = false; // aims too, for a browser that refuses to lock the pointer
    let draggedPixels = 0;

    addEventListener("keydown", (event) => {
      if (event.metaKey) this.#releaseAll(); // macOS reports no releases while Command is down
      if (event.target.matches("textarea, #name")) return;
      if (event.target.matches("input") && event.code.startsWith("Arrow")) return;
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (!(event.code in BUTTONS || event.code in shortcuts)) return;
      if (event.code === "Space" && event.target.matches("button:focus-visible")) return;
      event.preventDefault();
      if (this.onClick && BUTTONS[event.code] === "fire") return;
      if (event.code in BUTTONS) this.#set(event.code, true);
      else if (!event.repeat) shortcuts[event.code](event);
    });
    addEventListener("keyup", (event) => this.#set(event.code, false));

    stage.addEventListener("mousedown", (event) => {
      if (event.button !== 0) return;
      if (locked()) return this.#set("Mouse", true);
      dragging = true;
      draggedPixels = 0;
      if (this.onClick) return;
      // Browsers refuse for a moment after Esc; the next click asks again.
      stage.requestPointerLock?.()?.catch(() => {});
    });
    addEventListener("mouseup", (event) => {
      if (event.button !== 0) return;
      if (dragging && draggedPixels < CLICK_PIXELS) this.onClick?.(event);
      dragging = false;
      this.#set("Mouse", false);
    });
    addEventListener("mousemove", (event) => {
      if (!locked() && !(dragging && event.buttons)) return;
      draggedPixels += Math.hypot(event.movementX, event.movementY);
      if (!this.onClick || draggedPixels >= CLICK_PIXELS) this.#move(event.movementX, event.movementY);
    });
    stage.addEventListener("contextmenu", (event) => locked() && event.preventDefault());

    addEventListener("blur", () => this.#releaseAll());
    document.addEventListener("visibilitychange", () => this.#releaseAll());
    document.addEventListener("pointerlockchange", () => locked() || this.#releaseAll());
  }

  sendKeys() {
    this.#sendAim(); // first, so that a shot goes where the player was looking
    this.#send("keys", { held: [...this.#down].map((code) => BUTTONS[code]) });
  }

  #set(code, down) {
    if (this.#down.has(code) === down) return;
    this.#down[down ? "add" : "delete"](code);
    this.sendKeys();
  }

  #releaseAll() {
    this.#down.clear();
    this.sendKeys();
  }

  #move(x, y) {
    this.#moved.x += x;
    this.#moved.y += y;
    if (performance.now() - this.#aimedAt >= AIM_GAP_MS) this.#sendAim();
    else this.#aimTimer ??= setTimeout(() => this.#sendAim(), AIM_GAP_MS);
  }

  #sendAim() {
    const { x, y } = this.#moved;
    clearTimeout(this.#aimTimer);
    this.#aimTimer = undefined;
    if (!x && !y) return;
    this.#moved = { x: 0, y: 0 };
    this.#aimedAt = performance.now();
    this.#send("aim", { turn: degrees(x), pitch: degrees(-y) });
  }
}

function degrees(pixels) {
  return Math.max(-MAX_AIM_DEGREES, Math.min(MAX_AIM_DEGREES, pixels * DEGREES_PER_PIXEL));
}
