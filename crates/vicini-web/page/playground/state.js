/** What the playground shows, and the same as part of a URL. */

/**
 * @typedef {object} State
 * @property {string} view "curve", "surface" or "regions"
 * @property {string} set
 * @property {number} size
 * @property {number} noise
 * @property {number} seed
 * @property {number} k
 * @property {string} weights
 * @property {string} aggregate
 * @property {boolean} residuals
 * @property {boolean} band
 * @property {boolean} isEdited whether the points differ from the data set's
 * @property {number[][]} points each x and y, or a, b and a target; replaced, never changed in place
 */

export const SIDE = 10;
export const MOST_POINTS = 2000;
export const CLASSES = ["A", "B", "C"];

export const DEFAULTS = {
  view: "curve",
  set: "wave",
  size: 60,
  noise: 0.6,
  seed: 1,
  k: 5,
  weights: "uniform",
  aggregate: "mean",
  residuals: false,
  band: false,
};

/** @type {Record<string, (text: string) => boolean>} */
const IS_VALID = {
  view: oneOf("curve", "surface", "regions"),
  set: oneOf("wave", "outliers", "line", "step", "clusters"),
  size: wholeFrom(10, 1000),
  noise: (text) => Number(text) >= 0 && Number(text) <= 2,
  seed: wholeFrom(0, 1e9),
  k: wholeFrom(1, 50),
  weights: oneOf("uniform", "distance", "triangular", "epanechnikov", "biweight", "triweight", "gaussian", "rank"),
  aggregate: oneOf("mean", "median", "linear"),
  residuals: oneOf("true"),
  band: oneOf("true"),
};

/** @param {string[]} choices */
function oneOf(...choices) {
  return (/** @type {string} */ text) => choices.includes(text);
}

/**
 * @param {number} least
 * @param {number} most
 */
function wholeFrom(least, most) {
  return (/** @type {string} */ text) => /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most;
}

/**
 * Whatever is not valid takes its default.
 * @param {URLSearchParams} parameters
 * @returns {State}
 */
export function fromUrl(parameters) {
  const entries = Object.entries(DEFAULTS).map(([name, usual]) => {
    const text = parameters.get(name);
    if (text === null || !IS_VALID[name](text)) return [name, usual];
    return [name, typeof usual === "number" ? Number(text) : typeof usual === "boolean" || text];
  });
  const settings = /** @type {typeof DEFAULTS} */ (Object.fromEntries(entries));
  const isPoint = (/** @type {number[]} */ point) =>
    point.length === (settings.view === "curve" ? 2 : 3) &&
    point.every((value) => value >= 0 && value <= SIDE) &&
    (settings.view !== "regions" || point[2] in CLASSES);
  const points = (parameters.get("points") ?? "").split("_").map((point) => point.split("*").map(Number));
  return { ...settings, isEdited: parameters.has("points"), points: points.filter(isPoint).slice(0, MOST_POINTS) };
}

/** @param {State} state */
export function toUrl(state) {
  const changed = Object.entries(state).filter(([name, value]) => name in DEFAULTS && value !== Reflect.get(DEFAULTS, name));
  const parameters = new URLSearchParams(changed.map(([name, value]) => [name, String(value)]));
  if (state.isEdited) parameters.set("points", state.points.map((point) => point.join("*")).join("_"));
  return `#playground${parameters.size > 0 ? "?" : ""}${parameters}`;
}

/** @param {State} state */
export function toCsv({ view, points }) {
  const heading = { curve: "x,y", surface: "a,b,y" }[view] ?? "a,b,class";
  const rows = points.map((point) => (view === "regions" ? [point[0], point[1], CLASSES[point[2]]] : point));
  return `${[heading, ...rows].join("\n")}\n`;
}
