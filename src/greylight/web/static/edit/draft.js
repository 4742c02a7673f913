// The level being edited: the host's last word on it, and on top the edits that it has yet to confirm.
//
// One request is under way at a time, and the moves of a drag pile up into one meanwhile. An edit
// waits as a pair of levels, so it can be done again on whatever the host holds when its turn comes:
// after a lost connection, or another tab's edit. Doing one twice changes nothing.

import { changesBetween, rebased, recognised } from "./model/level.js";
import * as unsent from "./unsent.js";

const MOST_REFUSALS = 3;

export class Draft {
  /** As it is shown. */
  level = {};
  /** The host's last `Document`. */
  document = null;
  isOnline = false;
  edits = 0;
  #base = {};
  #queue = []; // edits `{ label, merge, before, after }` and requests `{ type, fields, done }`
  #flight = null; // about the first in the queue, once it is sent
  #lastId = 0;
  #hasStep = false; // the host has begun the undo step that a merging edit means
  #send;
  #on;

  /** `on` has `change()`, `news(text)` and `refusal(text)`. */
  constructor(send, on) {
    this.#send = send;
    this.#on = on;
    addEventListener("pagehide", () => this.leave());
    unsent.listen(() => this.isOnline && (this.#resume(), this.#advance()));
  }

  /** How many edits only this page has. */
  get unsent() {
    return this.#queue.filter((step) => step.after).length;
  }

  get isIdle() {
    return !this.#queue.length;
  }

  /** `merge` makes it part of the last undo step. */
  edit(label, before, after, merge = false) {
    if (before === after) return;
    this.edits++;
    this.level = rebased(before, after, this.level);
    const last = this.#queue.at(-1);
    if (merge && last?.after === before && last.label === label && !last.isSent) last.after = after;
    else this.#queue.push({ label, merge, before, after, refusals: 0 });
    this.#advance();
  }

  /** Resolves to whether the host did it. */
  request(type, fields = {}) {
    const last = this.#queue.at(-1);
    if (type === "undo" && last?.after && !last.merge && !last.isSent) {
      this.#queue.pop();
      this.#replay();
      return Promise.resolve(true);
    }
    return new Promise((done) => {
      this.#queue.push({ type, fields, done });
      this.#advance();
    });
  }

  hear(document) {
    const flight = this.#flight;
    const isAnswer = flight && (!this.isOnline || document.ack >= flight.id);
    const known =
      isAnswer && flight.target && !flight.refusal ? [flight.target, this.#base] : [this.#base];
    this.#base = recognised(document.data, ...known);
    if (isAnswer) {
      // An edit that crossed with another's is refused too, and is sound on the new level.
      const isStale = flight.refusal && flight.target && ++this.#queue[0].refusals < MOST_REFUSALS;
      // An edit is safe to make again, and its refusal may have been lost. An undo must not double.
      const wasCutOff = !this.isOnline && (flight.target || document.ack < flight.id);
      if (!isStale && !wasCutOff) this.#queue.shift().done?.(!flight.refusal);
      if (flight.refusal && !isStale) this.#on.refusal(flight.refusal);
      this.#flight = null;
    }
    [this.document, this.isOnline] = [document, true];
    this.#resume();
    this.#replay();
  }

  refused({ id, text }) {
    if (id === this.#flight?.id) this.#flight.refusal = text;
    else this.#on.refusal(text);
  }

  lost() {
    this.isOnline = false;
    this.#on.change();
  }

  #replay() {
    const redo = (level, { before, after }) => (after ? rebased(before, after, level) : level);
    this.level = this.#queue.reduce(redo, this.#base);
    this.#advance();
  }

  #advance() {
    while (this.isOnline && !this.#flight && this.#queue.length) {
      const [step] = this.#queue;
      const { revision } = this.document;
      const target = step.after && rebased(step.before, step.after, this.#base);
      const changes = target && changesBetween(this.#base, target);
      if (changes?.length === 0) {
        this.#queue.shift();
        this.#hasStep &&= step.merge;
        continue;
      }
      step.isSent = true;
      this.#flight = { id: ++this.#lastId, revision, target };
      const merge = step.merge && this.#hasStep;
      const fields = target ? { base: revision, changes, label: step.label, merge } : step.fields;
      this.#hasStep = true;
      this.#send(step.type ?? "edit", { id: this.#lastId, ...fields });
    }
    this.#on.change();
  }

  /** What is still waiting goes now, or else is kept for the next tab. Says whether any was kept. */
  leave() {
    if (!this.unsent) return false;
    if (this.isOnline) {
      const changes = changesBetween(this.#flight?.target ?? this.#base, this.level);
      this.#send("edit", { id: ++this.#lastId, ...this.#editOf(changes) });
    }
    const changes = changesBetween(this.#base, this.level);
    if (!unsent.keep(this.document, changes, this.isOnline)) return false;
    [this.#queue, this.#flight] = [[], null];
    return true;
  }

  #editOf(changes) {
    return { base: this.document.revision, changes, label: "Edit" };
  }

  #resume() {
    const kept = this.isIdle && unsent.take(this.document);
    if (kept?.changes) {
      const done = (isMade) => isMade && this.#on.news("The last edits of another tab were added.");
      this.#queue.push({ type: "edit", fields: this.#editOf(kept.changes), done });
    } else if (kept)
      this.#on.refusal("Another tab's last edits were dropped: the level has changed since.");
  }
}
