// The stats overlay: what each stage of the host's frames costs, against the budget.

import { element, make, press, write } from "./panels.js";

const RATE_MS = 1000; // pictures are counted over this long
const PLOTTED = 90; // frames, as in pacer.py
const HEADROOM = 1.5; // the plot's top, over the budget or the usual frame, whichever is more
const OFTEN = { 1: "every frame", 2: "every 2nd frame", 3: "every 3rd frame" };

const milliseconds = (ms) => ms.toFixed(ms < 100 ? 1 : 0);

export class Stats {
  #arrivals = [];
  #caption = null;
  #networkRuns = "";
  #timer;

  toggle(shown) {
    element("stats").hidden = !shown;
    press("toggle-stats", shown);
    clearInterval(this.#timer);
    if (shown) this.#timer = setInterval(() => this.#showPictures(), RATE_MS / 4);
  }

  /** A picture is on the screen. */
  count(caption) {
    this.#caption = caption;
    this.#arrivals = [...this.#recent(), performance.now()];
  }

  show({ stages, frames, budget_ms, step, steps, network_every, is_classic }) {
    const total = Object.values(stages).reduce((sum, ms) => sum + ms, 0);
    write("stats-total", milliseconds(total));
    element("stats").classList.toggle("late", budget_ms !== null && total > budget_ms);
    showStages(stages);
    plot(frames, budget_ms, HEADROOM * Math.max(budget_ms ?? 0, total));
    write("stats-budget", budget_ms === null ? "none" : `${budget_ms} ms`);
    this.#networkRuns = OFTEN[network_every] ?? `1 frame in ${network_every}`;

    const given = is_classic ? "classic" : network_every > 1 ? "less network" : step ? "smaller" : "full";
    write("stats-step", budget_ms === null ? "off" : given);
    const pip = (_, index) => make("i", { className: index === step ? "now" : "" });
    element("stats-steps").replaceChildren(...Array.from({ length: budget_ms === null ? 0 : steps }, pip));
    element("stats-steps").title = `Step ${step + 1} of ${steps}`;
    this.#showPictures();
  }

  #recent() {
    return this.#arrivals.filter((at) => at > performance.now() - RATE_MS);
  }

  #showPictures() {
    if (!this.#caption) return;
    const recent = this.#recent();
    const rate = (1000 * (recent.length - 1)) / (recent.at(-1) - recent[0]);
    write("stats-rate", recent.length > 1 ? `${rate.toFixed(0)} fps` : "still");
    write("stats-size", this.#caption.size.join(" × "));
    const isClassic = this.#caption.looks.every((look) => look === "classic");
    write("stats-network", isClassic ? "not run" : this.#networkRuns);
  }
}

function showStages(stages) {
  const longest = Math.max(...Object.values(stages), 0.1);
  const row = ([name, ms]) => {
    const bar = make("i");
    bar.style.width = `${(100 * ms) / longest}%`;
    const cells = [make("th", { scope: "row" }, name), make("td", {}, bar), make("td", {}, milliseconds(ms))];
    return make("tr", { className: ms ? "" : "idle" }, ...cells);
  };
  element("stats-stages").replaceChildren(...Object.entries(stages).map(row));
}

/** A bar for each frame, the latest on the right, and a line at the budget. */
function plot(frames, budgetMs, topMs) {
  const canvas = element("stats-plot");
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  const color = (name) => getComputedStyle(canvas).getPropertyValue(name);
  const [timely, late] = [color("--timely"), color("--alarm")];
  const left = (slot) => Math.round((slot * width) / PLOTTED);
  const rise = (ms) => Math.max(Math.round((height * ms) / topMs), 1);
  frames.forEach((ms, index) => {
    const slot = PLOTTED - frames.length + index;
    pen.fillStyle = budgetMs !== null && ms > budgetMs ? late : timely;
    pen.fillRect(left(slot), height, left(slot + 1) - left(slot) - 1, -rise(ms));
  });
  if (budgetMs === null) return;
  pen.fillStyle = color("--glow");
  pen.fillRect(0, height - rise(budgetMs), width, Math.ceil(devicePixelRatio));
}
