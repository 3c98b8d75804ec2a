/** The guided steps. tests/test_page_playground.py checks the claim that each makes. */

import { byId, element } from "../shared/dom.js";
import { DEFAULTS } from "./state.js";

/** @typedef {import("./state.js").State} State */

const INVITATION = "The plot shows the prediction at every place, from the k nearest points. Take the steps in order, or just play.";

const STEPS = [
  {
    title: "Copy the noise",
    settings: { k: 1 },
    text: "At k = 1 the curve copies every point, noise and all. Training MSE is 0, but leave-one-out shows the real error.",
  },
  {
    title: "Flatten it",
    settings: { k: 30, residuals: true },
    text: "At k = 30 half of all the points go into each answer. Peaks and troughs cancel, and both errors are large.",
  },
  {
    title: "Weigh by distance",
    settings: { k: 10, weights: "distance" },
    text: "When nearer points count for more, the curve meets each point, yet follows the wave between them.",
  },
  {
    title: "Follow the strays",
    settings: { set: "outliers", noise: 0.25, k: 1 },
    text: "Five of these points are wrong. At k = 1 the curve leaps to each of them.",
  },
  {
    title: "Outvote them",
    settings: { set: "outliers", noise: 0.25, k: 9 },
    text: "At k = 9 each stray has eight sound points against it. Combine with the median, and it hardly counts at all.",
  },
  {
    title: "Past the edge",
    settings: { set: "line", noise: 0.15, k: 20 },
    text: "Beyond the last point the neighbours never change, so the curve goes flat however clear the trend.",
  },
  {
    title: "Fit a line",
    settings: { set: "line", noise: 0.15, k: 20, aggregate: "linear" },
    text: "A line fitted to the same neighbours carries the slope past the edge, as far as they support it.",
  },
].map((step) => ({ ...step, settings: { ...DEFAULTS, ...step.settings, isEdited: false } }));

/**
 * @param {(change: Partial<State>) => void} update
 * @returns {(state: State) => void} marks the step that a state is, if any
 */
export function guide(update) {
  const buttons = STEPS.map(({ title, settings }, at) =>
    element("button", { onclick: () => update(settings) }, element("b", {}, String(at + 1)), title),
  );
  byId("guide").append(...buttons);
  return (state) => {
    const current = STEPS.findIndex(({ settings }) => Object.entries(settings).every(([name, value]) => Reflect.get(state, name) === value));
    buttons.forEach((button, at) => (button.ariaPressed = String(at === current)));
    const text = STEPS[current]?.text ?? INVITATION;
    // A screen reader would repeat it otherwise.
    if (byId("guide-text").textContent !== text) byId("guide-text").textContent = text;
  };
}
