// Reaching the host, for both the play page and the editor.

import { key } from "./identity.js";

export const FIRST_RETRY_MS = 250;
export const LAST_RETRY_MS = 3000;
export const CLOSE_ENDED = 4002;

/** Under the page's own policy, no referrer, some browsers would send no true Origin either. */
export const POST = { method: "POST", referrerPolicy: "strict-origin" };

/** One of the host's routes, from this page's folder, with the key. */
export function route(path, query = {}) {
  return new URL(`${path}?${new URLSearchParams({ key, ...query })}`, location.href);
}

export function openSocket(path) {
  const address = route(path);
  address.protocol = address.protocol.replace("http", "ws");
  return new WebSocket(address);
}

/** Why the host refuses this link, or null. A browser does not say that of a WebSocket. */
export async function refusalAt(path, patienceMs) {
  const signal = AbortSignal.timeout(patienceMs);
  const answer = await fetch(route(path), { ...POST, signal }).catch(() => null);
  return answer?.status === 403 ? answer.text() : null;
}
