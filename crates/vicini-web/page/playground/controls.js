/** Ties the sliders, lists and boxes to the state. */

import { byId } from "../shared/dom.js";

/** @typedef {import("./state.js").State} State */

const SLIDERS = /** @type {const} */ (["k", "noise", "size"]);
const LISTS = /** @type {const} */ (["weights", "aggregate", "set"]);
const BOXES = /** @type {const} */ (["residuals", "band"]);
/** These make new points. */
const SAMPLING = ["noise", "size", "set"];

/** @param {string} name */
const radios = (name) => /** @type {HTMLInputElement[]} */ ([...document.getElementsByName(name)]);

/** @param {string} name of a group of radio buttons */
export function checked(name) {
  return radios(name).find((radio) => radio.checked)?.value;
}

/**
 * @param {(change: Partial<State>) => void} update
 * @returns {(state: State) => void} sets the controls to a state
 */
export function controls(update) {
  const set = (/** @type {string} */ name, /** @type {unknown} */ value) =>
    update({ [name]: value, ...(SAMPLING.includes(name) && { isEdited: false }) });
  for (const name of SLIDERS) byId(name).oninput = () => set(name, byId(name, HTMLInputElement).valueAsNumber);
  for (const name of LISTS) byId(name).onchange = () => set(name, byId(name, HTMLSelectElement).value);
  for (const name of BOXES) byId(name).onchange = () => set(name, byId(name, HTMLInputElement).checked);
  for (const radio of radios("view")) radio.onchange = () => update({ view: radio.value, isEdited: false, points: [] });
  byId("new-target").oninput = () => (byId("new-target-value").textContent = byId("new-target", HTMLInputElement).value);

  return (state) => {
    for (const name of SLIDERS) byId(`${name}-value`).textContent = byId(name, HTMLInputElement).value = String(state[name]);
    for (const name of LISTS) byId(name, HTMLSelectElement).value = name === "set" && state.isEdited ? "edited" : state[name];
    for (const name of BOXES) byId(name, HTMLInputElement).checked = state[name];
    for (const radio of radios("view")) radio.checked = radio.value === state.view;
    for (const part of document.querySelectorAll("[data-views]")) {
      part.toggleAttribute("hidden", !part.getAttribute("data-views")?.includes(state.view));
    }
  };
}
