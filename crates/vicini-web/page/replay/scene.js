/** One step of a replay, drawn among the rows. */

import { figure, shortened } from "../shared/format.js";
import { around } from "../shared/plot.js";

/** @typedef {import("./player.js").Recording} Recording */

/**
 * Where the rows and the query stand. Two columns of numbers make a map. Any other table is drawn
 * by the key that its rows are sorted by, with the query at 0.
 * @param {Recording} recording
 */
function layOut({ rows, query, model, loops, result }) {
  const isMap = query.length === 2 && [query, ...rows.map((row) => row.cells)].flat().every((cell) => typeof cell === "number");
  const hasHeights = rows.every((row) => typeof row.target === "number");
  const places = rows.map(({ row, cells, key, target }) => (isMap ? cells : [key, hasHeights ? target : row]).map(Number));
  const heights = around(places.map((place) => place[1]));
  const level = hasHeights && typeof result === "number" ? result : (heights.from + heights.to) / 2;
  const centre = isMap ? query.map(Number) : [0, level];
  const titles = isMap ? model.features : [`${loops[0].headings.at(-1)} from the query`, hasHeights ? model.target : "row"];
  const [across, up] = [0, 1].map((axis) => ({ ...around([centre, ...places].map((place) => place[axis]), 0.18), title: titles[axis] }));
  return { isMap, places, centre, across, up, isToScale: isMap && model.scale === "none" && model.metric === "euclidean" };
}

/**
 * @param {import("../shared/plot.js").Plot} plot
 * @param {Recording} recording
 * @param {number} position the step
 */
export function paintStep(plot, recording, position) {
  const { rows, steps, nearest, loops, result } = recording;
  const { isMap, isToScale, places, centre, across, up } = layOut(recording);
  const [step, done] = [steps[position], steps.slice(0, position + 1)];
  const hasDone = (/** @type {string} */ kind, /** @type {number | null} */ row = null) =>
    done.some((earlier) => earlier.kind === kind && earlier.row === row);
  const changed = (/** @type {string} */ name) => step.changes.find((change) => change.name === name)?.new;
  const ranks = loops[1].passes.map((pass) => pass.row);
  const isKept = (/** @type {number} */ row) => hasDone("keep") && nearest.includes(row);
  const isSparse = rows.length <= 12;
  const start = (/** @type {number[]} */ place) => (isMap ? centre : [0, place[1]]);
  plot.axes(across, up, isToScale ? "widen" : undefined);
  if (!isMap) plot.line([0, 0], [up.from, up.to], { colour: "blue", width: 1.5, dash: [4, 4] });

  const edge = loops[1].passes.find((pass) => pass.row === nearest.at(-1))?.cells?.[2];
  if (isToScale && hasDone("keep") && typeof edge === "number") plot.ring(centre, edge, { colour: "blue", width: 1.25, dash: [4, 4] });
  rows.forEach(({ row }, at) => {
    if (!hasDone("measure", row) || (hasDone("keep") && !isKept(row))) return;
    const pen = row === step.row ? { colour: "orange", width: 2.5 } : isKept(row) ? { colour: "blue" } : { colour: "rule", width: 1.25 };
    plot.segments([[...start(places[at]), ...places[at]]], pen);
  });

  const current = rows.findIndex(({ row }) => row === step.row);
  const differences = changed("diff");
  if (isMap && current >= 0 && (step.kind === "subtract" || step.kind === "measure")) {
    const [x, y] = places[current];
    plot.line([centre[0], x, x], [centre[1], centre[1], y], { colour: "orange", width: 1.5, dash: [4, 3] });
    if (Array.isArray(differences) && differences.length === 2) {
      if (x !== centre[0]) plot.label(figure(differences[0]), [(x + centre[0]) / 2, centre[1]], { colour: "orange", rise: y > centre[1] ? -11 : 11 });
      if (y !== centre[1]) plot.label(figure(differences[1]), [x, (y + centre[1]) / 2], { colour: "orange" });
    }
  }

  rows.forEach(({ row, target, key }, at) => {
    const isCurrent = at === current;
    const ink = isCurrent ? "orange" : isKept(row) ? "blue" : hasDone("keep") ? "muted" : "ink";
    const isHollow = isKept(row) && !hasDone("add", row) && !hasDone("decide");
    plot.dot(places[at], { radius: isCurrent ? 7 : 5.5, fill: isHollow ? "card" : ink, edge: isHollow ? ink : "card", width: 2 });
    if (!isSparse && !isCurrent) return;
    const rank = ranks.indexOf(row);
    const name = step.kind === "sort" && rank >= 0 ? `#${rank + 1}` : hasDone("keep") ? shortened(figure(target), 12) : isCurrent ? `row ${row}` : String(row);
    const weight = changed("w");
    const note = !isCurrent ? "" : step.kind === "measure" ? `: ${figure(key)}` : weight === undefined ? "" : ` × ${figure(weight)}`;
    plot.label(name + note, places[at], { colour: ink, rise: (isMap && places[at][1] < centre[1] ? -1 : 1) * (isCurrent ? 29 : 16), size: isCurrent ? 12 : 11 });
  });
  plot.dot(centre, { radius: 7, fill: "blue", edge: "card", shape: "diamond" });
  const isAnswered = hasDone("decide");
  plot.label(isAnswered ? shortened(figure(result), 24) : "query", centre, { colour: "blue", rise: 20, size: isAnswered ? 15 : 12 });
}
