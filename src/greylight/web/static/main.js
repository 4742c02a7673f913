// The play page: joins the link, the input, the screen and the panels.

import { Art } from "./art.js";
import { Company } from "./company.js";
import { Decoder } from "./decoder.js";
import { frame } from "./framed.js";
import { identity, key } from "./identity.js";
import { Input } from "./input.js";
import { Link } from "./link.js";
import * as panels from "./panels.js";
import { Screen } from "./screen.js";
import { Stats } from "./stats.js";

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;
const NO_KEY = {
  title: "This link is not complete",
  text: "Open the whole link, with its ?key= part. Greylight prints it where it was started, and the host can copy it for you.",
  ended: true,
};
const REPLACED = {
  title: "You are playing in another tab",
  text: "That one has your player now.",
  ended: true,
  choices: true,
};
const ENDED = {
  title: "The game has ended",
  text: "Greylight was stopped. Its next start prints a new link.",
  ended: true,
};

const { element } = panels;
const screen = new Screen(element("picture"));
const stats = new Stats();
const decoder = new Decoder((works) => link.send("video", { works }));

let view = null; // the host's choice at first, then this page's, across reconnections
let buffers = [];
let status = { working: [], failure: null };
let connection = { open: false, reason: "", hasPicture: false, end: null };
let helpWanted = true;

const link = new Link({
  join: () => ({
    name: identity.name,
    token: identity.token,
    left: identity.left,
    host: identity.host,
    video: decoder.worksForVideo,
    nearby: LOOPBACK.test(location.hostname),
  }),
  hello(message) {
    buffers = message.buffers;
    changeView(view ?? message.view);
    input.sendKeys();
    art.join();
    company.greet(message);
    connection = { ...connection, open: true, hasPicture: false, end: null };
  },
  seated({ player, token }) {
    identity.seat(player, token);
    connection.reason = "";
    art.seat(player);
    company.seat(player);
  },
  panel: (message) => art.show(message),
  scores: (message) => company.showScores(message),
  stats: (message) => stats.show(message),
  kept: ({ text, failed }) => panels.toast(text, failed),
  status(message) {
    status = message;
    panels.showLevel(status.level);
    panels.showWarnings(status.warnings);
    refresh();
  },
  async picture(caption, data) {
    const image = await decoder.decode(caption, data);
    if (!image) return;
    screen.show(image, caption.size);
    panels.showCaption(caption, buffers);
    stats.count(caption);
    if (connection.hasPicture) return;
    connection.hasPicture = true;
    refresh();
  },
  lost: (reason) => disconnect({ reason }),
  replaced: () => disconnect({ end: REPLACED }),
  ended: () => disconnect({ end: ENDED }),
  refused: (text) => disconnect({ end: { title: "This link does not work", text, ended: true } }),
});

function disconnect(why) {
  connection = { open: false, ...why };
  document.exitPointerLock?.();
  refresh();
}

function notice() {
  if (connection.end) return connection.end;
  if (status.failure) return { title: "The game has stopped", text: status.failure, failed: true };
  // A refusal stays up through each retry, until there is a player.
  if (!connection.open || connection.reason) {
    const text = connection.reason || "This page reconnects by itself, and keeps your player.";
    return { title: "Waiting for the host", text };
  }
  const [title, text] = (status.working.at(-1) ?? "Loading").split("\n");
  return status.working.length || !connection.hasPicture ? { title, text } : null;
}

function refresh() {
  const covering = notice();
  panels.showNotice(covering);
  panels.showHelp(helpWanted && !covering && !art.isOpen && !frame.isFramed, Boolean(document.pointerLockElement));
}

function changeView(change) {
  if (change.stats && !view?.stats) helpWanted = false; // a small window has no room for both
  view = { ...view, ...change };
  link.send("view", view);
  stats.toggle(view.stats);
}

function flipLook() {
  if (view) changeView({ classic: !(view.classic && !view.split), split: false });
}

function toggleSplit() {
  if (view) changeView({ split: !view.split });
}

function toggleStats() {
  if (!view) return;
  changeView({ stats: !view.stats });
  refresh();
}

function stepBuffer({ shiftKey }) {
  if (!view) return;
  const names = [null, ...buffers.map(({ name }) => name)];
  const next = names.indexOf(view.buffer) + (shiftKey ? -1 : 1);
  changeView({ buffer: names.at(next % names.length) });
}

function toggleHelp() {
  helpWanted = !helpWanted;
  refresh();
}

const send = (type, fields) => link.send(type, fields);
const art = new Art(send, (open) => {
  input.onClick = open ? (event) => art.pick(screen.locate(event)) : null;
  if (open) changeView({ classic: false, buffer: null });
  frame.tell({ isDirecting: open });
  refresh();
});
frame.listen(({ closesArt }) => closesArt && art.toggle(false));
const company = new Company(send, (name) => {
  identity.rename(name);
  link.open();
});

const commands = [
  ["KeyN", "flip", flipLook],
  ["KeyV", "toggle-split", toggleSplit],
  ["KeyB", "next-buffer", stepBuffer],
  ["KeyT", "toggle-stats", toggleStats],
  ["KeyM", "toggle-art", () => art.toggle()],
  ["KeyI", "copy-invitation", () => company.invite()],
  ["KeyK", "save-game", () => company.save()],
  [null, "toggle-scores", () => company.toggleScores()],
  ["KeyH", "toggle-help", toggleHelp],
];
for (const [, id, command] of commands) {
  element(id).addEventListener("click", command);
  // A click leaves no focus behind, or Space would press the button again instead of jumping.
  element(id).addEventListener("mousedown", (event) => event.preventDefault());
}
const input = new Input(element("stage"), send, {
  ...Object.fromEntries(commands.map(([code, , command]) => [code, command])),
  KeyR: () => art.reroll(),
  KeyL: () => art.lock(),
  Escape: () => (art.isOpen ? art.escape() : frame.leave()),
});
addEventListener("keydown", (event) => {
  const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "z";
  if (isUndo && !event.target.matches("textarea, #name")) art.undo();
});

document.addEventListener("pointerlockchange", () => {
  const isPlaying = Boolean(document.pointerLockElement);
  helpWanted = !isPlaying && !view?.stats;
  if (isPlaying) element("warnings").open = false;
  frame.tell({ isPlaying, isLeft: !isPlaying && !art.isOpen });
  refresh();
});

element("take-back").addEventListener("click", () => link.open());
element("join-anew").addEventListener("click", () => {
  identity.forget();
  link.open();
});
identity.onPromoted(() => {
  identity.forget();
  link.open();
});

if (key) decoder.probe().then(() => link.open());
else disconnect({ end: NO_KEY });
