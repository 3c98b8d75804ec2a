/** The query form, and the model's answer to it. */

import { Channel } from "../shared/channel.js";
import { byId, element, table } from "../shared/dom.js";
import { amount, percent } from "../shared/format.js";
import { isCategory, showSlide, stopNear } from "./slide.js";

/**
 * @typedef {import("../shared/format.js").Cell} Cell
 * @typedef {import("./overview.js").Fit} Fit
 *
 * @typedef {object} Answer
 * @property {{prediction: Cell, votes: {class: Cell, share: number}[], notes: string[]}} explanation
 * @property {string[][]} table
 * @property {number} coverage
 * @property {Cell[] | null} interval
 * @property {import("./slide.js").Slide} slide
 */

const [questions, rows] = [0, 1].map(() => new Channel(byId("query-error")));
const slider = byId("slide", HTMLInputElement);
const slidColumn = byId("slide-column", HTMLSelectElement);
/** @type {Fit} */ let fit;
/** @type {HTMLInputElement[]} */ let fields = [];

const slid = () => fit.inputs[slidColumn.selectedIndex];

/**
 * A field cannot hold the line breaks that a category may have.
 * @param {string} text
 * @param {number} column
 */
function asKnown(text, column) {
  return fit.inputs[column].stops.find((stop) => typeof stop === "string" && stop.replace(/[\r\n]/g, "") === text) ?? text;
}

/**
 * With enough digits to tell the ends of `interval` apart, and no fraction of a second.
 * @param {Cell} value
 * @param {Cell[] | null} interval
 */
function within(value, interval) {
  if (typeof value === "string" && interval) return value.replace(/(T[\d:]+)\.\d+/, "$1");
  const width = Number(interval?.[1]) - Number(interval?.[0]);
  const isNarrow = typeof value === "number" && width > 1e-9 && width < Math.min(1, Math.abs(value) / 1000);
  return isNarrow ? value.toFixed(1 - Math.floor(Math.log10(width))) : amount(value);
}

/** @returns {Cell[]} an empty field is a missing cell */
function cells() {
  return fields.map((field, at) => (field.value === "" ? null : field.type === "number" ? field.valueAsNumber : asKnown(field.value, at)));
}

function ask() {
  const [asked, slide, input] = [cells(), slidColumn.selectedIndex, slid()];
  slider.max = String(input.stops.length - 1);
  slider.value = String(stopNear(input, asked[slide]));
  slider.ariaValueText = `${input.name}: ${asked[slide]}`;
  questions.ask("data/question", { serial: fit.serial, cells: asked, slide }, (/** @type {Answer} */ answer) => {
    showAnswer(answer);
    showSlide(fit, input, asked[slide], answer);
  });
}

/** @param {Answer} answer */
function showAnswer({ explanation, interval, coverage, table: [headings, ...lines] }) {
  const votes = explanation.votes.slice(0, 4).map((vote) => `${vote.class} ${percent(vote.share)}`);
  byId("answer-name").textContent = `Predicted ${fit.report.target}${fit.report.unit ? ` (${fit.report.unit})` : ""}`;
  byId("answer").textContent = within(explanation.prediction, interval);
  byId("answer-range").textContent = interval ? `${percent(coverage)} interval: ${interval.map((end) => within(end, interval)).join(" to ")}` : votes.join(", ");
  byId("answer-notes").textContent = explanation.notes.join("; ");
  const line = (/** @type {string[]} */ texts) => element("tr", {}, ...headings.map((_, at) => element("td", {}, texts[at] ?? "")));
  byId("comparables").replaceChildren(table(headings, lines.map(line)));
}

function askEdited() {
  rows.cancel();
  byId("query-origin").textContent = "An empty field counts as a missing cell.";
  ask();
}

/**
 * Fills the form with a training row.
 * @param {number} row
 * @param {Cell} heldOut its prediction from the other rows
 */
export function askAboutRow(row, heldOut) {
  rows.ask("data/row", { serial: fit.serial, row }, (/** @type {Record<string, Cell>} */ values) => {
    fit.inputs.forEach(({ name }, at) => (fields[at].value = String(values[name] ?? "")));
    const { target } = fit.report;
    byId("query-origin").textContent = `Row ${row}, whose ${target} is ${amount(values[target])}; the other rows predict ${amount(heldOut)}. As a query it also finds itself.`;
    byId("answer").scrollIntoView({ block: "nearest" });
    ask();
  });
}

/** @param {Fit} shown */
export function startQuery(shown) {
  fit = shown;
  questions.cancel();
  rows.cancel();
  fields = fit.inputs.map(({ type, typical }) =>
    element("input", { type: type === "number" ? "number" : "text", step: "any", value: String(typical ?? ""), autocomplete: "off" }),
  );
  const labelled = fit.inputs.map((input, at) => {
    const { name, unit, type, stops } = input;
    const label = element("label", { className: "field" }, unit ? `${name} (${unit})` : name, fields[at]);
    if (type === "vector") fields[at].title = "A training row, as in row 12, or a list of numbers, as in [0.1, 0.2]";
    if (!isCategory(input)) return label;
    fields[at].setAttribute("list", `choices-${at}`);
    const choices = stops.map((stop) => element("option", { value: String(stop) }));
    return element("div", {}, label, element("datalist", { id: `choices-${at}` }, ...choices));
  });
  byId("query-fields").replaceChildren(...labelled);
  byId("query-origin").textContent = "It starts at a typical value of each column.";
  slidColumn.replaceChildren(...fit.inputs.map(({ name }) => element("option", {}, name)));
  slidColumn.selectedIndex = fit.inputs.findIndex(({ name }) => name === fit.importance[0][0]);
  ask();
}

byId("query").onsubmit = (event) => event.preventDefault();
// Half a date is no date, so text is sent when it is finished, and numbers as they are typed.
byId("query").oninput = (event) => event.target instanceof HTMLInputElement && event.target.type === "number" && askEdited();
byId("query").onchange = askEdited;
slidColumn.onchange = ask;
slider.oninput = () => {
  fields[slidColumn.selectedIndex].value = String(slid().stops[slider.valueAsNumber] ?? "");
  askEdited();
};
