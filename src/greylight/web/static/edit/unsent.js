// Edits that a page could not send, kept in the browser for the next page that opens the same level.
//
// They are changes by position, so they are made only on the very level that they were made from.
// That may be in another run of the host, once its draft has been restored.

import { same } from "./model/level.js";

const PREFIX = "greylight unsent edits to ";
const placeOf = ({ file }) => PREFIX + file;

/** Says whether they were kept: a browser may forbid storage. `wereSent` if they may arrive anyway. */
export function keep(document, changes, wereSent) {
  try {
    const kept = { from: document.data, changes, wereSent };
    localStorage.setItem(placeOf(document), JSON.stringify(kept));
    return true;
  } catch {
    return false;
  }
}

/** `{ changes }`; `{}` if the level has changed since; or null for none, or none yet. */
export function take(document) {
  try {
    const kept = JSON.parse(localStorage.getItem(placeOf(document)));
    if (!kept || document.recovery) return null;
    localStorage.removeItem(placeOf(document));
    if (same(kept.from, document.data)) return { changes: kept.changes };
    return kept.wereSent ? null : {};
  } catch {
    return null;
  }
}

/** Calls `heard()` when another page keeps some that it could not send. */
export function listen(heard) {
  addEventListener("storage", ({ key, newValue }) => {
    if (key?.startsWith(PREFIX) && newValue && !JSON.parse(newValue).wereSent) heard();
  });
}
