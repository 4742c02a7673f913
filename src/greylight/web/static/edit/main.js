// The editor's page: joins the socket, the draft, the map, the tools and the panels.

import { key } from "../identity.js";
import { Commands } from "./commands.js";
import { Editor } from "./editor.js";
import { listenToKeys } from "./keys.js";
import { MapView } from "./map/map.js";
import { element, icon, write } from "./panels/dom.js";
import { Inspector } from "./panels/inspector.js";
import { Preview } from "./panels/preview.js";
import { Status, toast } from "./panels/status.js";
import { Toolbox } from "./panels/toolbox.js";
import { Pointer } from "./pointer.js";
import { Socket } from "./socket.js";

const NEW_LINK = "prints a new link, and offers any edits that were not saved.";

let isFrameDue = false;
let awaitsBackdrop = false;

export const editor = new Editor((type, fields) => socket.send(type, fields), { refresh, toast });
const commands = new Commands(editor);
const map = new MapView(editor, element("ground"), element("over"));
const pointer = new Pointer(editor, element("over"));
const toolbox = new Toolbox(editor);
const inspector = new Inspector(editor);
const status = new Status(editor);
const preview = new Preview(editor, () => commands.save());

const socket = new Socket({
  schema: (schema) => (editor.schema = schema),
  document(document) {
    const isFirst = !editor.draft.document;
    editor.draft.hear(document);
    if (!isFirst) return;
    element("notice").hidden = true;
    awaitsBackdrop = editor.hasImports;
    measure();
    commands.fit();
    if (editor.isEmpty) toolbox.choose("R");
  },
  findings(findings) {
    editor.findings = findings;
    if (awaitsBackdrop && findings.backdrop) commands.fit();
    awaitsBackdrop &&= !findings.backdrop;
    refresh();
  },
  players({ players }) {
    editor.players = players;
    refresh();
  },
  heights: (heights) => editor.hearHeights(heights),
  notice: ({ text }) => toast(text),
  refused: (refusal) => editor.draft.refused(refusal),
  lost: () => editor.lose(),
  ended: () => barred(`Its next start ${NEW_LINK}`, "Greylight was stopped"),
  barred: (why) =>
    editor.draft.document ? barred(`It ${NEW_LINK}`, "Greylight was started again") : barred(why),
});

function barred(why, title = "This link does not work") {
  const kept = editor.draft.leave() ? " This page's last edits will follow." : "";
  Object.assign(element("notice"), { hidden: false, className: "ended" });
  write("notice-title", title);
  write("notice-text", why + kept);
}

function refresh() {
  if (!isFrameDue) requestAnimationFrame(() => ((isFrameDue = false), show()));
  isFrameDue = true;
}

function show() {
  if (!editor.draft.document) return;
  map.draw();
  element("waiting").hidden = !map.isWaiting;
  element("over").style.cursor = pointer.cursor;
  element("welcome").hidden = !editor.isEmpty || editor.tool.isBusy;
  toolbox.show(preview.isPlaying);
  for (const panel of [inspector, status, preview]) panel.show();
}

function measure() {
  const { width, height } = element("map").getBoundingClientRect();
  editor.camera.size = [Math.max(1, width), Math.max(1, height)];
  show();
}

function followDensity() {
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", followDensity, {
    once: true,
  });
  refresh();
}

for (const button of document.querySelectorAll("[data-icon]"))
  button.append(icon(button.dataset.icon));
element("undo").onclick = () => commands.step("undo");
element("redo").onclick = () => commands.step("redo");
element("revert").onclick = () => editor.draft.request("revert");
element("save").onclick = () => commands.save();
element("fit").onclick = () => (commands.fit(), refresh());
// A click leaves no focus on a button, or Space would press it again instead of panning.
addEventListener(
  "click",
  ({ target, detail }) =>
    detail && target.closest("button:not(#show-keys), [type=checkbox]") && element("map").focus(),
);
addEventListener(
  "beforeunload",
  (event) => editor.draft.unsent && !editor.draft.isOnline && event.preventDefault(),
);
new ResizeObserver(measure).observe(element("map"));
followDensity();
listenToKeys(editor, commands, toolbox, pointer);

if (key) socket.open();
else barred("Open the whole link, with its ?key= part. Greylight prints it where it was started.");
