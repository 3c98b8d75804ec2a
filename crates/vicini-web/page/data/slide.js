/** The chart of the prediction as one column moves and the others stay. */

import { byId, keyEntry } from "../shared/dom.js";
import { percent } from "../shared/format.js";
import { Plot } from "../shared/plot.js";
import { axisFor, categoryAxis, position } from "./axes.js";

/**
 * @typedef {import("../shared/format.js").Cell} Cell
 * @typedef {import("./overview.js").Fit} Fit
 * @typedef {Fit["inputs"][number]} Input
 * @typedef {{lines: {name: string, values: Cell[]}[], band: Cell[][] | null}} Slide
 */

const PENS = /** @type {const} */ ([
  { colour: "blue", symbol: "●", shape: "circle" },
  { colour: "orange", symbol: "▲", shape: "triangle" },
  { colour: "green", symbol: "■", shape: "square" },
  { colour: "purple", symbol: "◆", shape: "diamond" },
]);
/** The radius of a slider's thumb, in pixels. */
const THUMB = 8;

/** @type {{fit: Fit, input: Input, cell: Cell, answer: import("./query.js").Answer} | null} */
let shown = null;

/** @param {Input} input */
export const isCategory = ({ type }) => ["text", "boolean", "vector"].includes(type);

/**
 * The slider's position for a cell.
 * @param {Input} input
 * @param {Cell} cell
 */
export function stopNear(input, cell) {
  if (isCategory(input)) return input.stops.findIndex((stop) => String(stop) === String(cell));
  const next = input.stops.findIndex((stop) => position(stop) >= position(cell));
  return next < 0 ? input.stops.length - 1 : next;
}

const plot = new Plot(byId("slide-chart", HTMLCanvasElement), (plot) => {
  if (!shown) return;
  const { fit, input, cell, answer } = shown;
  const isVote = fit.report.task === "classify";
  const xs = input.stops.map((stop, at) => (isCategory(input) ? at : position(stop)));
  const lines = answer.slide.lines.map((line) => line.values.map(position));
  const band = answer.slide.band?.map((end) => end.map(position));
  const up = isVote
    ? { from: -0.03, to: 1.03, title: "share of the vote", label: (/** @type {number} */ share) => percent(share) }
    : axisFor([lines, band ?? []].flat(2), fit.target_type, fit.report.target);
  plot.axes(isCategory(input) ? categoryAxis(input.stops, input.name) : axisFor(xs, input.type, input.name, 0), up);
  const [left, right] = [plot.x(xs[0]), plot.x(xs.at(-1) ?? 0)];
  Object.assign(byId("slide").style, { marginLeft: `${left - THUMB}px`, width: `${right - left + 2 * THUMB}px` });

  if (band && isCategory(input)) plot.segments(xs.map((x, at) => [x, band[0][at], x, band[1][at]]), { colour: "blue", width: 14, alpha: 0.2 });
  else if (band) plot.band(xs, band[0], band[1], { colour: "blue" });
  lines.forEach((ys, line) => {
    const { colour, shape } = PENS[line];
    if (!isCategory(input)) plot.line(xs, ys, { colour, width: 2.5 });
    // Shapes tell the classes' lines apart without colour.
    const marked = xs.map((x, at) => [x, ys[at]]).filter((_, at) => xs.length <= 30 || (isVote && at % 10 === 0));
    for (const place of marked) plot.dot(place, { radius: 4, fill: colour, shape });
  });
  const x = isCategory(input) ? stopNear(input, cell) : position(cell);
  if (input.type === "vector" && x < 0) return;
  plot.line([x, x], [up.from, up.to], { colour: "ink", width: 1, dash: [4, 4] });
  if (!isVote) plot.dot([x, position(answer.explanation.prediction)], { radius: 6, fill: "orange", edge: "card", shape: "diamond" });
});

/**
 * @param {Fit} fit
 * @param {Input} input
 * @param {Cell} cell the query's value of that input
 * @param {import("./query.js").Answer} answer
 */
export function showSlide(fit, input, cell, answer) {
  shown = { fit, input, cell, answer };
  const entries =
    fit.report.task === "classify"
      ? answer.slide.lines.map(({ name }, at) => keyEntry(PENS[at].symbol, PENS[at].colour, name))
      : [keyEntry("◆", "orange", "your query"), keyEntry("━", "blue", "prediction, with the other columns held")];
  if (answer.slide.band) entries.push(keyEntry("▒", "blue", `${percent(answer.coverage)} interval`));
  byId("slide-key").replaceChildren(...entries);
  plot.redraw();
}
