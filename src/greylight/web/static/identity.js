// Who this page is: the link's secrets, the name asked for, and the token that keeps its player.

export const key = new URLSearchParams(location.search).get("key") ?? "";

// A browser may forbid storage. The page then plays on, and forgets when it is reloaded.
function read(store, name) {
  try {
    return JSON.parse(window[store].getItem(name));
  } catch {
    return null;
  }
}

function write(store, name, value) {
  try {
    window[store].setItem(name, JSON.stringify(value));
  } catch {}
}

// For this tab and this game. A token is kept for each name, so a name taken up again has its score.
const TAB = `greylight ${key}`;
const tab = read("sessionStorage", TAB) ?? {
  host: null,
  name: read("localStorage", "greylight name") ?? "",
  tokens: [],
};
const tokens = new Map(tab.tokens);
const keep = () => write("sessionStorage", TAB, { ...tab, tokens: [...tokens] });

/** Moves the host's secret out of the address, which is then safe to copy. Says if there was one. */
function takeHostSecret() {
  const secret = new URLSearchParams(location.hash.slice(1)).get("host");
  if (!secret) return false;
  tab.host = secret;
  keep();
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}
takeHostSecret();

export const identity = {
  get host() {
    return tab.host;
  },
  get name() {
    return tab.name;
  },
  get token() {
    return tokens.get(tab.name) ?? null;
  },
  /** Null forgets the player, so that the next connection gets a new one. */
  set token(token) {
    tokens.set(tab.name, token);
    keep();
  },
  rename(name) {
    tab.name = name;
    keep();
    write("localStorage", "greylight name", name);
  },
  /** The host's link, pasted over the invitation, loads no new page. */
  onPromoted(act) {
    addEventListener("hashchange", () => takeHostSecret() && act());
  },
};

/** Under the page's own policy, no referrer, some browsers would send no true Origin either. */
export const POST = { method: "POST", referrerPolicy: "strict-origin" };

/** One of the host's routes, with the key. */
export function route(path, query = {}) {
  return new URL(`${path}?${new URLSearchParams({ key, ...query })}`, location.href);
}
