/** A fit's report and charts. */

import { byId, element, keyEntry, table } from "../shared/dom.js";
import { amount, percent, shortened } from "../shared/format.js";
import { Plot, around } from "../shared/plot.js";
import { axisFor, position } from "./axes.js";
import { askAboutRow, startQuery } from "./query.js";

/**
 * @typedef {import("../shared/format.js").Cell} Cell
 * @typedef {{rmse?: number, mae?: number, r2?: number | null, accuracy?: number}} Score
 * @typedef {{classes: string[], squares: ({count: number, row: number} | null)[][]}} Confusion
 *
 * @typedef {object} Fit
 * @property {number} serial
 * @property {{target: string, unit: string | null, task: string, rows: number, expected?: Score & {baseline: Score, validation: string}}} report
 * @property {string} text
 * @property {string[]} notes
 * @property {string} target_type
 * @property {[string, number][]} importance
 * @property {Record<string, number[]>} curves
 * @property {number} checked
 * @property {{rows: number[], actual: Cell[], predicted: Cell[]}} [dots]
 * @property {Confusion} [confusion]
 * @property {{name: string, unit: string | null, type: string, typical: Cell, stops: Cell[]}[]} inputs
 */

const CURVES = [
  { weights: "uniform", name: "equal", symbol: "━", colour: "blue", dash: [] },
  { weights: "distance", name: "by distance", symbol: "╍", colour: "orange", dash: [7, 4] },
  { weights: "triangular", name: "triangular", symbol: "┉", colour: "green", dash: [2, 3] },
];
const MOST_BARS = 100;

/** @type {Fit | null} */ let fit = null;
/** @type {number[][]} each one's actual and predicted target, and its place in the fit's list; by actual */
let dots = [];
let picked = -1;

const dotPlot = new Plot(byId("dots", HTMLCanvasElement), (plot) => {
  if (!fit?.dots) return;
  const axis = axisFor(dots.flatMap((dot) => dot.slice(0, 2)), fit.target_type, `actual ${fit.report.target}`);
  plot.axes(axis, { ...axis, title: "predicted" });
  plot.line([axis.from, axis.to], [axis.from, axis.to], { colour: "muted", width: 1, dash: [4, 4] });
  const mark = dots.length > 600 ? { radius: 2, fill: "blue", alpha: 0.35 } : { radius: 3, fill: "blue", alpha: 0.55 };
  for (const dot of dots) plot.dot(dot, mark);
  if (picked >= 0) plot.dot(dots[picked], { radius: 6, fill: "orange", edge: "card", shape: "diamond" });
});

const curvePlot = new Plot(byId("k-curve", HTMLCanvasElement), (plot) => {
  if (!fit?.curves.uniform) return;
  const ks = fit.curves.uniform.map((_, at) => at + 1);
  const errors = around(Object.values(fit.curves).flat());
  const up = fit.report.task === "regress" ? { title: "RMSE" } : { title: "wrong", label: (/** @type {number} */ share) => percent(share, 1) };
  plot.axes({ from: 0, to: ks.length + 1, title: "k", ticks: ks.length < 10 ? ks : undefined }, { ...errors, ...up });
  for (const { weights, colour, dash } of CURVES) plot.line(ks, fit.curves[weights], { colour, dash });
});

/** @param {number} dot */
function pick(dot) {
  if (!fit?.dots || !dots[dot]) return;
  picked = dot;
  dotPlot.redraw();
  askAboutRow(fit.dots.rows[dots[dot][2]], fit.dots.predicted[dots[dot][2]]);
}

dotPlot.canvas.addEventListener("click", (event) => pick(dotPlot.hit(dots, dotPlot.place(event), 30)));
dotPlot.canvas.addEventListener("keydown", (event) => {
  const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!move) return;
  event.preventDefault();
  pick(picked < 0 ? dots.length >> 1 : picked + move);
});

/** @param {Fit["report"]} report */
function scores({ expected, rows }) {
  /** @type {string[][]} */
  const figures = [];
  if (expected?.accuracy !== undefined) {
    figures.push(["Expected accuracy", percent(expected.accuracy, 1)], ["Always the commonest class", percent(expected.baseline.accuracy ?? 0, 1)]);
  } else if (expected) {
    figures.push(["Expected RMSE", amount(expected.rmse ?? null)], ["RMSE of always the mean", amount(expected.baseline.rmse ?? null)]);
    figures.push(["MAE", amount(expected.mae ?? null)], ["R²", expected.r2?.toFixed(3) ?? "–"]);
  }
  figures.push(["Rows", amount(rows)]);
  return figures.map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value)));
}

/** @param {string} line of the command's report, such as "Method:   the mean of…" */
function reportEntry(line) {
  const colon = line.indexOf(":");
  return [element("dt", {}, line.slice(0, Math.max(0, colon))), element("dd", {}, line.slice(colon + 1).trim())];
}

/** @param {Fit["importance"]} importance */
function bars(importance) {
  return importance.slice(0, MOST_BARS).map(([name, share]) => {
    const bar = element("span", { className: "bar" });
    bar.style.width = percent(share / (importance[0][1] || 1), 1);
    return element("li", {}, element("span", {}, name), element("span", { className: "hint" }, percent(share)), bar);
  });
}

/** @param {Confusion} confusion */
function matrix({ classes, squares }) {
  const line = (/** @type {string} */ actual, /** @type {number} */ at) => {
    const cells = squares[at].map((square, column) => {
      if (!square) return element("td");
      const ariaLabel = `${square.count} of ${actual} predicted as ${classes[column]}`;
      const onclick = () => askAboutRow(square.row, classes[column]);
      return element("td", {}, element("button", { className: at === column ? "right" : "", ariaLabel, onclick }, String(square.count)));
    });
    return element("tr", {}, element("th", { scope: "row" }, shortened(actual, 20)), ...cells);
  };
  return table(["actual ↓", ...classes.map((name) => shortened(name, 20))], classes.map(line));
}

/**
 * @param {Fit} shown
 * @param {string[]} tableNotes
 */
export function showFit(shown, tableNotes) {
  fit = shown;
  const { report, checked, confusion } = shown;
  const predicted = shown.dots?.predicted ?? [];
  dots = (shown.dots?.actual ?? []).map((actual, at) => [position(actual), position(predicted[at]), at]);
  dots = dots.filter((dot) => dot.every(Number.isFinite)).sort((a, b) => a[0] - b[0]);
  picked = -1;

  byId("scores").replaceChildren(...scores(report));
  byId("report").replaceChildren(...shown.text.split("\n").flatMap(reportEntry));
  byId("fit-notes").replaceChildren(...[...tableNotes, ...shown.notes].map((note) => element("li", {}, note)));
  byId("checked").textContent = `${checked < report.rows ? `${amount(checked)} of the` : "All"} rows, each predicted from others. Click ${confusion ? "a count" : "one"} to question it.`;
  byId("k-key").replaceChildren(...CURVES.map(({ symbol, colour, name }) => keyEntry(symbol, colour, name)));
  byId("importance").replaceChildren(...bars(shown.importance));
  byId("confusion").replaceChildren(...(confusion ? [matrix(confusion)] : []));
  byId("confusion").hidden = !confusion;
  dotPlot.canvas.hidden = Boolean(confusion);
  dotPlot.redraw();
  curvePlot.redraw();
  startQuery(shown);
}
