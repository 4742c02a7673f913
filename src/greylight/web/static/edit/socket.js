// The editor's WebSocket, kept open for as long as the page is. `editor/protocol.py` is the other end.

import { identity } from "../identity.js";
import { CLOSE_ENDED, FIRST_RETRY_MS, LAST_RETRY_MS, openSocket, refusalAt } from "../routes.js";

const PART_BYTES = 8000;
const CLOSE_NOT_HOST = 4003;
const PULSE_MS = 5000;
const SILENT_PULSES = 4; // with a question asked at each, the network has gone
const PAGE = crypto.getRandomValues(new Uint32Array(3)).join("-"); // the host remembers what it did for this page

export class Socket {
  #on;
  #socket = null;
  #silence = 0;
  #retryMs = FIRST_RETRY_MS;

  /**
   * `on` has a function for each type of message, and `lost()`. No retry follows `ended()` or
   * `barred(why)`.
   */
  constructor(on) {
    this.#on = on;
    setInterval(() => this.#pulse(), PULSE_MS);
  }

  /** Says whether it went. */
  send(type, fields) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return false;
    const text = JSON.stringify(
      { type, ...fields },
      (_, value) => value?.toWellFormed?.() ?? value,
    );
    const bytes = new TextEncoder().encode(text);
    if (bytes.length <= PART_BYTES) this.#socket.send(text);
    else
      for (let at = 0; at <= bytes.length; at += PART_BYTES)
        this.#socket.send(bytes.subarray(at, at + PART_BYTES));
    return true;
  }

  open() {
    const socket = (this.#socket = openSocket("socket"));
    this.#silence = 0;
    socket.onopen = () => this.send("hello", { host: identity.host, page: PAGE });
    socket.onmessage = ({ data }) => {
      [this.#silence, this.#retryMs] = [0, FIRST_RETRY_MS];
      const message = JSON.parse(data);
      this.#on[message.type]?.(message);
    };
    socket.onclose = ({ code }) => this.#closed(code);
  }

  #pulse() {
    if (!this.#socket) return;
    if (++this.#silence > SILENT_PULSES) this.#closed();
    else if (this.#silence > 1) this.send("probe", { points: [] });
  }

  async #closed(code) {
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
    this.#on.lost();
    if (code === CLOSE_ENDED) return this.#on.ended();
    if (code === CLOSE_NOT_HOST)
      return this.#on.barred(
        "Only the host can edit. Open the link that Greylight printed, with its #host= part.",
      );
    const refusal = await refusalAt("../check", PULSE_MS);
    if (refusal !== null) return this.#on.barred(refusal);
    setTimeout(() => this.open(), this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
  }
}
