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

// For this tab and this game. Each player's token is kept, so a name taken up again has its score.
const TAB = `greylight ${key}`;
const tab = read("sessionStorage", TAB) ?? {
  host: null,
  name: read("localStorage", "greylight name") ?? "",
  token: null,
  tokens: [],
};
const tokens = new Map(tab.tokens);
const keep = () => write("sessionStorage", TAB, { ...tab, tokens: [...tokens] });

// For the whole browser, so that one who closes the tab and opens the link again has their player.
const leftAs = () => `greylight ${tab.host ? "host" : "guest"}`;
const leave = () => tab.token && write("localStorage", leftAs(), { key, token: tab.token });
addEventListener("pagehide", leave);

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
    return tab.token;
  },
  /** For a tab that has had no player yet, another tab's token. It counts if that one has gone. */
  get left() {
    const last = tokens.size ? null : read("localStorage", leftAs());
    return last?.key === key ? last.token : null;
  },
  seat(player, token) {
    tab.token = token;
    tokens.set(player, token);
    keep();
    leave(); // a browser that crashes hides no page
  },
  /** The next connection gets a new player. */
  forget() {
    tab.token = null;
    keep();
  },
  rename(name) {
    tab.name = name;
    tab.token = tokens.get(name) ?? null;
    keep();
    write("localStorage", "greylight name", name);
  },
  /** The host's link, pasted over the invitation, loads no new page. */
  onPromoted(act) {
    addEventListener("hashchange", () => takeHostSecret() && act());
  },
};
