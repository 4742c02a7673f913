// The WebSocket to the host, kept open for as long as the page is. `protocol.py` is the other end.

import { CLOSE_ENDED, FIRST_RETRY_MS, LAST_RETRY_MS, openSocket, refusalAt } from "./routes.js";

const SILENCE_MS = 15000; // the host pings every second, so the network has gone
const CLOSE_REPLACED = 4001;

export class Link {
  #on;
  #socket;
  #timer;
  #retryMs = FIRST_RETRY_MS;

  /**
   * `on` has a function for each type of message, and: `join()`, which gives the first message's
   * fields; `async picture(caption, data)`; `lost(reason)`, before a retry;
   * `replaced()`, `ended()` and `refused(reason)`, after which there is none.
   */
  constructor(on) {
    this.#on = on;
  }

  send(type, fields) {
    if (this.#socket?.readyState === WebSocket.OPEN) {
      this.#socket.send(JSON.stringify({ type, ...fields }));
    }
  }

  /** Connect, in place of any connection that there is. */
  open() {
    this.#drop();
    const socket = (this.#socket = openSocket("play"));
    let wasOpen = false;
    let decoded = Promise.resolve(); // pictures take turns, whatever their codec
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      wasOpen = true;
      this.send("join", this.#on.join());
    };
    socket.onmessage = ({ data }) => {
      this.#expectNews();
      if (typeof data === "string") return this.#hear(JSON.parse(data));
      const arrivedAt = performance.now();
      decoded = decoded.then(() => this.#show(socket, data, arrivedAt));
    };
    socket.onclose = ({ code, reason }) => {
      this.#drop();
      if (code === CLOSE_REPLACED) this.#on.replaced();
      else if (code === CLOSE_ENDED) this.#on.ended();
      else if (wasOpen) this.#retry(reason);
      else this.#askWhy();
    };
    this.#expectNews();
  }

  #hear(message) {
    if (message.type === "ping") return this.send("pong");
    if (message.type === "seated") this.#retryMs = FIRST_RETRY_MS;
    this.#on[message.type](message);
  }

  async #show(socket, data, arrivedAt) {
    if (socket !== this.#socket) return;
    const length = new DataView(data).getUint32(0, true);
    const caption = JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, length)));
    await this.#on.picture(caption, new Uint8Array(data, 4 + length)).catch(reportError);
    // In a hidden tab this waits until it is shown again, and the host draws nothing meanwhile.
    requestAnimationFrame(() => {
      const held_ms = performance.now() - arrivedAt;
      if (socket === this.#socket) this.send("shown", { number: caption.number, held_ms });
    });
  }

  async #askWhy() {
    const refusal = await refusalAt("check", SILENCE_MS);
    if (this.#socket) return;
    if (refusal !== null) this.#on.refused(refusal);
    else this.#retry("");
  }

  #expectNews() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#retry(""), SILENCE_MS);
  }

  #retry(reason) {
    this.#drop();
    this.#on.lost(reason);
    this.#timer = setTimeout(() => this.open(), this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
  }

  #drop() {
    clearTimeout(this.#timer);
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
  }
}
