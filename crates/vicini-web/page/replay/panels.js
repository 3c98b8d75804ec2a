/** The listing, the changed values and the loops' tables, as they stand at one step. */

import { element, table } from "../shared/dom.js";
import { figure } from "../shared/format.js";

/**
 * @param {import("./player.js").Recording} recording
 * @param {number} position
 */
export function listingLines({ listing, steps }, position) {
  return listing.map((text, line) => element("li", { ariaCurrent: line === steps[position].line ? "step" : null }, text));
}

/** @param {import("./player.js").Step} step */
export function changeEntries({ changes }) {
  if (changes.length === 0) return [element("dt", {}, "nothing")];
  return changes.flatMap((change) => [
    element("dt", {}, change.name),
    element("dd", {}, element("del", {}, change.old === null ? "unset" : figure(change.old)), " → ", element("ins", {}, figure(change.new))),
  ]);
}

/**
 * Cells that a later step fills in hold their place, so that the table does not jump.
 * @param {import("./player.js").Loop} loop
 * @param {number} position
 */
export function loopCard({ title, headings, passes }, position) {
  const cell = (/** @type {string} */ text, /** @type {number} */ step) =>
    step > position ? element("td", { className: "waiting" }, "·") : element("td", { className: step === position ? "fresh" : "" }, text);
  const rows = passes.map(({ cells, steps, folded }) => {
    const shown = cells?.map((value, at) => cell(figure(value), steps[at]));
    const summary = () => [Object.assign(cell(`${folded} more`, steps[0]), { colSpan: headings.length })];
    return element("tr", { ariaCurrent: steps.includes(position) ? "step" : null }, ...(shown ?? summary()));
  });
  return element("div", { className: "card" }, element("h3", {}, title), element("div", { className: "scroll" }, table(headings, rows)));
}
