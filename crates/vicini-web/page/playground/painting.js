/** Draws the points, the engine's picture of them, and the neighbours of the cursor. */

import { element, keyEntry } from "../shared/dom.js";
import { percent } from "../shared/format.js";
import { colour } from "../shared/theme.js";
import { CLASSES, SIDE } from "./state.js";

/**
 * @typedef {import("../shared/plot.js").Plot} Plot
 * @typedef {import("./state.js").State} State
 * @typedef {{side: number, values: number[], shares: number[] | null}} Grid
 *
 * @typedef {object} Picture
 * @property {number[][]} points those that it was made from
 * @property {number} k
 * @property {number | null} training
 * @property {number | null} held_out
 * @property {number[]} [fitted]
 * @property {{x: number[], y: number[]}} [curve]
 * @property {{x: number[], lower: number[], upper: number[]} | null} [band]
 * @property {Grid} [grid]
 *
 * @typedef {object} Probe
 * @property {number[][]} points those that it was made from
 * @property {number[]} at
 * @property {number} prediction
 * @property {{row: number, distance: number, weight: number, target: number}[]} neighbours
 * @property {{class: number, share: number}[]} votes
 */

const CLASS_COLOURS = ["blue", "orange", "green"];
const CLASS_SHAPES = /** @type {const} */ (["circle", "triangle", "square"]);
/** Lightness rises all along it, so it reads without colour. */
const RAMP = [[38, 44, 104], [40, 104, 150], [50, 160, 150], [150, 204, 120], [250, 236, 140]];
/** With more neighbours, their labels would hide each other. */
const MOST_LABELS = 10;

/** @param {number} value */
function onRamp(value) {
  const place = (RAMP.length - 1) * Math.min(0.9999, Math.max(0, value / SIDE));
  const [low, high] = [RAMP[Math.floor(place)], RAMP[Math.floor(place) + 1]];
  return low.map((part, at) => Math.round(part + (place % 1) * (high[at] - part)));
}

/** @type {{grid: Grid, theme: string, image: HTMLCanvasElement} | undefined} */
let lastImage;

/** @param {Grid} grid */
function imageOf(grid) {
  const theme = colour("card");
  if (lastImage?.grid === grid && lastImage.theme === theme) return lastImage.image;
  const { side, values, shares } = grid;
  const classes = CLASS_COLOURS.map((name) => (colour(name).match(/\d+/g) ?? []).map(Number));
  const pixels = new ImageData(side, side);
  values.forEach((value, at) => {
    pixels.data.set(shares ? classes[value] : onRamp(value), 4 * at);
    pixels.data[4 * at + 3] = shares ? 90 * shares[at] ** 1.5 : 255;
  });
  const image = element("canvas", { width: side, height: side });
  image.getContext("2d")?.putImageData(pixels, 0, 0);
  lastImage = { grid, theme, image };
  return image;
}

/**
 * @param {Plot} plot
 * @param {State} state
 * @param {Picture} picture
 */
function paintPicture(plot, state, { points, fitted, curve, band, grid }) {
  if (grid) plot.context.drawImage(imageOf(grid), plot.box.left, plot.box.top, plot.box.width, plot.box.height);
  if (band && state.band) plot.band(band.x, band.lower, band.upper, { colour: "blue" });
  if (fitted && state.residuals) {
    plot.segments(points.map(([x, y], at) => [x, y, x, fitted[at]]), { colour: "purple", width: 1.25 });
  }
  if (curve) plot.line(curve.x, curve.y, { colour: "blue", width: 2.5 });
}

/**
 * @param {Plot} plot
 * @param {State} state
 */
function paintPoints(plot, { view, points }) {
  const isCrowded = points.length > 250;
  const radius = isCrowded ? 2.5 : plot.box.width < 400 ? 3.5 : 4.5;
  for (const point of points) {
    if (view === "curve") {
      plot.dot(point, isCrowded ? { radius, fill: "ink", alpha: 0.45 } : { radius, fill: "ink", edge: "card", width: 1 });
    } else if (view === "surface") {
      plot.dot(point, { radius: radius + 1, paint: `rgb(${onRamp(point[2])})`, edge: "card", width: 1.25 });
    } else {
      plot.dot(point, { radius, fill: CLASS_COLOURS[point[2]], shape: CLASS_SHAPES[point[2]], edge: "card", width: 1 });
    }
  }
}

/**
 * @param {Plot} plot
 * @param {string} view
 * @param {Probe} probe
 */
function paintProbe(plot, view, { points, at, prediction, neighbours }) {
  const reach = neighbours.at(-1)?.distance ?? 0;
  const [ink, centre] = view === "curve" ? ["orange", [at[0], prediction]] : ["ink", at];
  if (view === "curve") {
    plot.band([at[0] - reach, at[0] + reach], [0, 0], [SIDE, SIDE], { colour: ink, alpha: 0.08 });
    plot.line([at[0], at[0]], [0, SIDE], { colour: ink, width: 1, dash: [4, 4] });
    plot.dot(at, { radius: 2, fill: ink });
  } else {
    plot.ring(at, reach, { colour: ink, width: 1.25, dash: [4, 4] });
  }
  for (const { row, weight } of neighbours) {
    const strength = Math.sqrt(Math.min(1, Math.abs(weight)));
    plot.segments([[...centre, ...points[row]]], { colour: ink, width: 0.5 + 2.5 * strength, alpha: 0.55 });
    plot.dot(points[row], { radius: 5 + 7 * strength, edge: ink, width: 2 });
  }
  plot.dot(centre, { radius: 6, fill: ink, edge: "card", shape: "diamond" });
  const weightiest = neighbours.toSorted((a, b) => Math.abs(b.weight) - Math.abs(a.weight)).slice(0, MOST_LABELS);
  /** @type {number[][]} */
  const labelled = [];
  for (const { row, weight } of weightiest) {
    if (plot.hit(labelled, points[row], 24) >= 0) continue;
    labelled.push(points[row]);
    plot.label(percent(weight), points[row], { colour: ink, rise: points[row][1] >= centre[1] ? 19 : -19, size: 11 });
  }
}

/**
 * @param {Plot} plot
 * @param {State} state
 * @param {Picture | null} picture
 * @param {Probe | null} probe
 */
export function paint(plot, state, picture, probe) {
  const axis = (/** @type {string} */ title) => ({ from: 0, to: SIDE, title });
  if (state.view === "curve") plot.axes(axis("x"), axis("y"));
  else plot.axes(axis("a"), axis("b"), "square");
  if (picture) paintPicture(plot, state, picture);
  paintPoints(plot, state);
  if (probe) paintProbe(plot, state.view, probe);
  if (state.points.length === 0 && state.isEdited) {
    plot.label("Click to add a point", [SIDE / 2, SIDE / 2], { colour: "muted", size: 16 });
  }
  plot.canvas.ariaLabel = `${state.points.length} points${picture ? `, and the prediction at k = ${picture.k}` : ""}`;
}

/**
 * @param {State} state
 * @param {Picture | null} picture
 */
export function keyEntries({ view, residuals, band }, picture) {
  if (view === "regions") {
    const classes = CLASSES.map((name, at) => keyEntry("●▲■"[at], CLASS_COLOURS[at], `class ${name}`));
    return [...classes, element("span", {}, "paler where the vote is close")];
  } else if (view === "surface") {
    const ramp = element("i", { className: "ramp" });
    ramp.style.background = `linear-gradient(to right, ${RAMP.map((parts) => `rgb(${parts})`)})`;
    return [element("span", {}, "target and prediction: 0", ramp, String(SIDE))];
  }
  return [
    keyEntry("●", "ink", "points"),
    keyEntry("━", "blue", "prediction"),
    ...(residuals ? [keyEntry("┃", "purple", "residuals")] : []),
    ...(band ? [keyEntry("▒", "blue", picture?.band === null ? "too few points for an interval" : "90% interval")] : []),
    keyEntry("○", "orange", "neighbours and their weights"),
  ];
}
