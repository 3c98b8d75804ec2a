/** Cells of any type along an axis. */

import { shortened } from "../shared/format.js";
import { around } from "../shared/plot.js";

/** @typedef {import("../shared/format.js").Cell} Cell */

/**
 * Dates come as ISO 8601 text in UTC, which a browser takes for local time unless it is told.
 * @param {Cell} cell a number, a boolean or a date
 */
export function position(cell) {
  if (typeof cell !== "string") return cell === null ? NaN : Number(cell);
  return Date.parse(cell.length > 10 ? `${cell.replace(" ", "T").replace(/Z$/, "")}Z` : cell);
}

/**
 * @param {number[]} positions
 * @param {string} type the column's
 * @param {string} title
 * @param {number} [margin]
 * @returns {import("../shared/plot.js").Axis}
 */
export function axisFor(positions, type, title, margin) {
  const axis = { ...around(positions, margin), title };
  const [from, to] = axis.to - axis.from < 3 * 86_400_000 ? [11, 16] : [0, 10];
  return type === "date" ? { ...axis, label: (time) => new Date(time).toJSON()?.slice(from, to) ?? "" } : axis;
}

/**
 * @param {Cell[]} names
 * @param {string} title
 * @returns {import("../shared/plot.js").Axis}
 */
export function categoryAxis(names, title) {
  const ticks = names.map((_, at) => at);
  return { from: -0.5, to: names.length - 0.5, title, ticks, label: (at) => shortened(String(names[at]), 13) };
}
