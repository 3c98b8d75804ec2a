/** The numbers around the canvas. */

import { byId, element } from "../shared/dom.js";
import { percent } from "../shared/format.js";
import { CLASSES } from "./state.js";

/** @typedef {{losses: number[], best: number | null}} Losses */

const MOST_TERMS = 6;
const HINT = "Point at the plot to see the neighbours and their sum. Click to add a point, drag to move it, right-click to delete it.";
const TOUCH_HINT = "Tap to add a point, and drag to move it. Choose Inspect to see the neighbours and their sum.";

/**
 * @param {import("./state.js").State} state
 * @param {import("./painting.js").Picture | null} picture
 */
export function showStats({ view, points }, picture) {
  const isVote = view === "regions";
  const written = (/** @type {number | null | undefined} */ loss) =>
    typeof loss !== "number" ? "–" : isVote ? percent(loss, 1) : loss.toFixed(3);
  byId("training-name").textContent = isVote ? "Training error" : "Training MSE";
  byId("held-out-name").textContent = isVote ? "Leave-one-out error" : "Leave-one-out MSE";
  byId("training").textContent = written(picture?.training);
  byId("held-out").textContent = written(picture?.held_out);
  byId("count").textContent = String(points.length);
}

/**
 * @param {string} view
 * @param {import("./painting.js").Probe | null} probe
 */
export function showSum(view, probe) {
  if (!probe) {
    byId("sum").textContent = matchMedia("(pointer: coarse)").matches ? TOUCH_HINT : HINT;
    return;
  }
  const [a, b] = probe.at.map((value) => value.toFixed(2));
  const place = view === "curve" ? `x = ${a}` : `a = ${a}, b = ${b}`;
  const counted = probe.neighbours.filter(({ weight }) => weight !== 0);
  const shown = counted.length > MOST_TERMS + 1 ? MOST_TERMS : counted.length;
  const terms = counted.slice(0, shown).map(({ weight, target }) => `${weight.toFixed(3)} × ${target.toFixed(2)}`);
  if (counted.length > shown) terms.push(`${counted.length - shown} more`);
  const votes = probe.votes.map((vote) => `${CLASSES[vote.class]} ${percent(vote.share)}`);
  const [heading, working, result] =
    view === "regions"
      ? ["the votes", `${votes.join(", ")} → `, CLASSES[probe.prediction]]
      : ["weight × target", `${terms.join(" + ").replaceAll("+ -", "− ")} = `, probe.prediction.toFixed(2)];
  byId("sum").replaceChildren(
    element("span", {}, "At ", element("b", {}, place), `, ${heading} of the ${probe.neighbours.length} nearest: `),
    element("span", {}, working, element("b", {}, result)),
  );
}

/**
 * @param {import("../shared/plot.js").Plot} plot
 * @param {number} k
 * @param {Losses} losses
 */
export function paintLosses(plot, k, { losses, best }) {
  if (best === null) return;
  const ks = losses.map((_, at) => at + 1);
  const ticks = ks.filter((tick) => tick === 1 || tick % (ks.length > 10 ? 10 : 2) === 0);
  plot.axes({ from: 0.5, to: ks.length + 0.5, ticks }, { from: 0, to: 1.1 * Math.max(...losses) || 1 });
  plot.line(ks, losses, { colour: "muted", width: 1.5 });
  plot.dot([best, losses[best - 1]], { radius: 6.5, edge: "green", width: 2 });
  plot.label(`best: ${best}`, [best, losses[best - 1]], { colour: "green", rise: 17, size: 11 });
  if (k <= losses.length) plot.dot([k, losses[k - 1]], { radius: 4, fill: "blue" });
}
