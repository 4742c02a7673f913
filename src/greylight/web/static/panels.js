// All the text on the page. Only `textContent` is set: names and warnings come from users' files.

const FRAME_TIMES_KEPT = 9; // their median is shown, which holds still enough to be read
const TOAST_MS = 2500;
const TOAST_MS_A_LETTER = 45;

export const element = (id) => document.getElementById(id);

let timed = { view: "", frameTimes: [] };
let toastTimer;

export function make(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

export function press(id, pressed) {
  element(id).setAttribute("aria-pressed", pressed);
}

function medianFrameTime({ looks, buffer, draw_ms }) {
  const view = `${looks} ${buffer}`;
  const earlier = view === timed.view ? timed.frameTimes : [];
  const frameTimes = [...earlier, draw_ms].slice(-FRAME_TIMES_KEPT);
  timed = { view, frameTimes };
  return [...frameTimes].sort((a, b) => a - b)[(frameTimes.length - 1) >> 1];
}

/** Describe the picture that is on the screen. */
export function showCaption(caption, buffers) {
  document.body.classList.add("has-picture");
  element("picture").dataset.codec = caption.codec;
  element("meters").hidden = element("views").hidden = false;

  const median = medianFrameTime(caption);
  write("frame-time", `${median.toFixed(median < 10 ? 1 : 0)} ms`);
  write("eye", caption.eye.map((metres) => (Math.round(metres * 10) / 10).toFixed(1)).join(", "));
  element("light").hidden = caption.settled >= 1;
  write("unsettled", caption.making ? "materials" : "light");
  element("settled").value = caption.settled;

  const [left, right = left] = caption.looks;
  const split = caption.looks.length > 1;
  element("split").hidden = !split;
  write("left-look", left);
  write("right-look", right);
  write("look", right);
  press("flip", right !== "classic");
  press("toggle-split", split);

  const buffer = buffers.find(({ name }) => name === caption.buffer);
  element("legend").hidden = !buffer;
  press("next-buffer", Boolean(buffer));
  write("buffer-title", buffer?.title ?? "");
  write("buffer-legend", buffer?.legend ?? "");
}

export function showLevel(name) {
  write("level", name);
  document.title = name ? `${name} · Greylight` : "Greylight";
}

export function showWarnings(warnings) {
  const list = element("warning-list");
  if (warnings.join() === [...list.children].map((item) => item.textContent).join()) return;
  list.replaceChildren(...warnings.map((text) => make("li", {}, text)));
  write("warning-count", warnings.length === 1 ? "1 warning" : `${warnings.length} warnings`);
  element("warnings").hidden = !warnings.length;
  element("warnings").open = true;
}

/** Cover the picture with `{ title, text, failed, ended, choices }`, or uncover it with null. */
export function showNotice(notice) {
  element("notice").hidden = !notice;
  element("notice").classList.toggle("failed", Boolean(notice?.failed));
  element("notice").classList.toggle("ended", Boolean(notice?.ended));
  element("choices").hidden = !notice?.choices;
  write("notice-title", notice?.title ?? "");
  write("notice-text", notice?.text ?? "");
}

export function showHelp(shown, playing) {
  element("help").hidden = !shown;
  element("click-to-play").hidden = playing;
  document.body.classList.toggle("playing", playing && !shown);
  press("toggle-help", shown);
}

export function toast(text, failed = false) {
  write("toast", text);
  element("toast").hidden = false;
  element("toast").classList.toggle("failed", failed);
  clearTimeout(toastTimer);
  const shownMs = TOAST_MS + TOAST_MS_A_LETTER * text.length;
  toastTimer = setTimeout(() => (element("toast").hidden = true), shownMs);
}
