// What the page says of the draft: saved or not, offers and conflicts, problems, and passing news.

import { same } from "../model/level.js";
import { counted, element, make, write } from "./dom.js";

export { toast } from "../../panels.js";

const MOST_LISTED = 200;
const CLOSE_SCALE = 28; // pixels a metre, at least, for looking at a problem

export class Status {
  #editor;
  #problems = [];

  constructor(editor) {
    this.#editor = editor;
  }

  show() {
    const { draft } = this.#editor;
    const { file, dirty, made, read_only, can_undo, can_redo, undo_label, redo_label } =
      draft.document;
    const isUnsaved = dirty || draft.unsent > 0;
    const name = file.split(/[\\/]/).at(-1);
    write("file", name);
    element("file").title = file;
    document.title = `${isUnsaved ? "• " : ""}${name} · Greylight`;
    const [sort, text] = !draft.isOnline
      ? ["lost", "Not connected"]
      : isUnsaved
        ? ["unsaved", read_only ? "Unsaved, and the file is read-only" : "Unsaved changes"]
        : made
          ? ["saved", "Saved"]
          : ["new", "Saving creates this file"];
    element("state").className = sort;
    write("state", text);
    element("save").classList.toggle("wanted", isUnsaved);
    element("revert").hidden = !(made && isUnsaved);
    Object.assign(element("undo"), {
      disabled: !can_undo && !draft.unsent,
      title: `Undo ${undo_label.toLowerCase()} (Ctrl+Z)`,
    });
    Object.assign(element("redo"), {
      disabled: !can_redo,
      title: `Redo ${redo_label.toLowerCase()} (Ctrl+Shift+Z)`,
    });
    this.#showBanner();
    this.#showProblems();
  }

  /** `[text, yes, no]`, where each answer is `[label, request, fields]`. */
  #banner() {
    const { isOnline, unsent, document } = this.#editor.draft;
    const kept = unsent
      ? ` This page keeps ${counted(unsent, "edit")} to send then.`
      : " You can go on editing.";
    if (!isOnline) return [`The connection to Greylight is lost, and is being tried again.${kept}`];
    if (document.recovery)
      return [
        document.recovery,
        ["Restore", "recover", { take: true }],
        ["Discard", "recover", { take: false }],
      ];
    if (!document.conflict) return null;
    return [
      "The file was changed on disk while you had unsaved edits.",
      ["Save mine over it", "save", { overwrite: true }],
      ["Load the file", "revert"],
    ];
  }

  #showBanner() {
    const [text, ...answers] = this.#banner() ?? [];
    element("banner").hidden = !text;
    write("banner-text", text ?? "");
    ["banner-yes", "banner-no"].forEach((id, at) => {
      const [label = "", ...request] = answers[at] ?? [];
      write(id, label);
      element(id).onclick = () => this.#editor.draft.request(...request);
    });
  }

  #showProblems() {
    const { findings, isEmpty } = this.#editor;
    const problems = isEmpty ? [] : findings.problems;
    if (same(problems, this.#problems)) return;
    this.#problems = problems;
    const errors = problems.filter(({ severity }) => severity === "error").length;
    const counts = [
      errors && counted(errors, "error"),
      problems.length > errors && counted(problems.length - errors, "warning"),
    ];
    element("problems").hidden = !problems.length;
    element("problems").classList.toggle("failed", errors > 0);
    write("problem-count", counts.filter(Boolean).join(", "));
    const item = (problem) =>
      make(
        "li",
        {},
        make(
          "button",
          { className: `bare ${problem.severity}`, onclick: () => this.#goTo(problem) },
          problem.text,
        ),
      );
    element("problem-list").replaceChildren(...problems.slice(0, MOST_LISTED).map(item));
  }

  #goTo(problem) {
    const editor = this.#editor;
    const { id, point } = editor.siteOf(problem);
    if (point)
      Object.assign(editor.camera, {
        centre: point,
        scale: Math.max(editor.camera.scale, CLOSE_SCALE),
      });
    editor.select(id === undefined ? [] : [id]);
  }
}
