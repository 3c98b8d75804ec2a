/** Plays a recording. The page and the handout share it. */

import { element, keyEntry } from "../shared/dom.js";
import { Plot } from "../shared/plot.js";
import { changeEntries, listingLines, loopCard } from "./panels.js";
import { paintStep } from "./scene.js";

/**
 * @typedef {import("../shared/format.js").Cell} Cell
 * @typedef {{name: string, old: Cell | Cell[], new: Cell | Cell[]}} Change
 * @typedef {{kind: string, line: number, row: number | null, text: string, changes: Change[]}} Step
 * @typedef {{row?: number, cells?: Cell[], folded?: number, steps: number[]}} Pass
 * @typedef {{title: string, headings: string[], passes: Pass[]}} Loop
 *
 * @typedef {object} Recording
 * @property {string[]} listing
 * @property {{row: number, cells: Cell[], target: Cell, key: number}[]} rows
 * @property {number[]} nearest
 * @property {Step[]} steps
 * @property {Loop[]} loops
 * @property {{target: string, features: string[], rows: number, scale: string, metric: string}} model
 * @property {Cell[]} query
 * @property {Cell} result
 */

const PACE_MS = 1100;

export class Player {
  /** @type {Recording | null} */ #recording = null;
  #position = 0;
  #timer = 0;
  #back = element("button", { onclick: () => this.#step(this.#position - 1) }, "Back");
  #next = element("button", { onclick: () => this.#step(this.#position + 1) }, "Next");
  #play = element("button", { className: "primary", onclick: () => this.#toggle() }, "Play");
  #scrubber = element("input", { type: "range", min: "0", ariaLabel: "Step" });
  #counter = element("span", { className: "position hint" });
  #narration = element("p", { className: "narration", ariaLive: "polite" });
  #listing = element("ol", { className: "listing" });
  #changes = element("dl", { className: "changes" });
  #loops = element("div", { className: "loops" });
  #plot = new Plot(
    element("canvas", { role: "img", ariaLabel: "This step, drawn among the rows" }),
    (plot) => this.#recording && paintStep(plot, this.#recording, this.#position),
  );

  /** @param {HTMLElement} host */
  constructor(host) {
    const transport = [this.#back, this.#play, this.#next, this.#scrubber, this.#counter];
    const key = [keyEntry("◆", "blue", "query"), keyEntry("●", "orange", "this step"), keyEntry("○", "blue", "kept"), keyEntry("●", "blue", "counted")];
    host.className = "player";
    host.append(
      element("div", { className: "card transport" }, element("div", { className: "toolbar" }, ...transport), this.#narration),
      element("div", { className: "card" }, this.#listing, element("h3", {}, "Changed in this step"), this.#changes, element("p", { className: "hint" }, "Keys: ← and → step, Space plays, Home and End jump.")),
      element("div", { className: "card scene" }, this.#plot.canvas, element("div", { className: "key" }, ...key)),
      this.#loops,
    );
    this.#scrubber.oninput = () => this.#step(this.#scrubber.valueAsNumber);
    addEventListener("keydown", (event) => host.offsetParent && this.#press(event));
  }

  /**
   * Keeps its place, or stays at the end, so that an edit shows its effect.
   * @param {Recording} recording
   */
  load(recording) {
    const wasAtEnd = this.#position + 1 === this.#recording?.steps.length;
    this.#recording = recording;
    this.#scrubber.max = String(recording.steps.length - 1);
    this.#step(wasAtEnd ? Infinity : this.#position);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const ownsKey = event.key === " " ? "button, select, form input" : "select, input";
    if (event.altKey || event.ctrlKey || event.metaKey || (event.target instanceof Element && event.target.matches(ownsKey))) return;
    const position = { ArrowLeft: this.#position - 1, ArrowRight: this.#position + 1, Home: 0, End: Infinity }[event.key];
    if (position !== undefined) this.#step(position);
    else if (event.key === " ") this.#toggle();
    else return;
    event.preventDefault();
  }

  #toggle() {
    if (this.#timer) return this.#pause();
    this.#play.textContent = "Pause";
    this.#timer = setInterval(() => this.#show(this.#position + 1), PACE_MS);
    this.#show(this.#next.disabled ? 0 : this.#position + 1);
  }

  #pause() {
    clearInterval(this.#timer);
    this.#timer = 0;
    this.#play.textContent = "Play";
  }

  /** @param {number} position */
  #step(position) {
    this.#pause();
    this.#show(position);
  }

  /** @param {number} wanted */
  #show(wanted) {
    const recording = this.#recording;
    if (!recording) return;
    const last = recording.steps.length - 1;
    const position = (this.#position = Math.max(0, Math.min(last, wanted)));
    if (position === last) this.#pause();
    this.#back.disabled = position === 0;
    this.#next.disabled = position === last;
    this.#scrubber.value = String(position);
    this.#scrubber.ariaValueText = this.#counter.textContent = `Step ${position + 1} of ${last + 1}`;
    this.#narration.textContent = recording.steps[position].text;
    this.#listing.replaceChildren(...listingLines(recording, position));
    this.#changes.replaceChildren(...changeEntries(recording.steps[position]));
    this.#loops.replaceChildren(...recording.loops.map((loop) => loopCard(loop, position)));
    this.#plot.redraw();
  }
}
