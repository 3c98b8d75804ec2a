/** The playground: a change of state becomes requests, and each reply a redraw. */

import { Channel } from "../shared/channel.js";
import { byId, download } from "../shared/dom.js";
import { Plot } from "../shared/plot.js";
import { controls } from "./controls.js";
import { allowEditing } from "./editing.js";
import { guide } from "./guide.js";
import { keyEntries, paint } from "./painting.js";
import { paintLosses, showStats, showSum } from "./readouts.js";
import { fromUrl, toCsv, toUrl } from "./state.js";

/** @typedef {import("./state.js").State} State */

const COVERAGE = 0.9;
const MOST_UNDOS = 200;
/** Browsers limit how often a page may change its URL. */
const URL_DELAY_MS = 200;
const NO_LOSSES = { losses: [], best: null };
/** The parts of the state that make its points. */
const SAMPLE = /** @type {const} */ (["view", "set", "size", "noise", "seed"]);

let state = fromUrl(new URLSearchParams());
let hasStarted = false;
let urlTimer = 0;
/** @type {State[]} */ const undos = [];
/** @type {number[] | null} */ let cursor = null;
/** @type {import("./painting.js").Picture | null} */ let picture = null;
/** @type {import("./painting.js").Probe | null} */ let probe = null;
/** @type {import("./readouts.js").Losses} */ let losses = NO_LOSSES;

const [samples, pictures, probes, lossCurves] = Array.from({ length: 4 }, () => new Channel(byId("playground-error")));
const plot = new Plot(byId("canvas", HTMLCanvasElement), (plot) => paint(plot, state, picture, probe));
const lossPlot = new Plot(byId("losses", HTMLCanvasElement), (plot) => paintLosses(plot, state.k, losses));
const showControls = controls(update);
const showGuide = guide(update);

function scene() {
  const { view, points, k, weights, aggregate, band } = state;
  return { view, points, k, weights, aggregate: view === "regions" ? "mean" : aggregate, band: band ? COVERAGE : null };
}

function remember() {
  undos.push(state);
  if (undos.length > MOST_UNDOS) undos.shift();
}

function undo() {
  const earlier = undos.pop();
  if (!earlier) return;
  const { view, set, size, noise, seed, isEdited, points } = earlier;
  show({ ...state, view, set, size, noise, seed, isEdited, points });
}

/** @param {Partial<State>} change */
function update(change) {
  // A new sample replaces the user's own points, which they may want back.
  if (state.isEdited && change.isEdited === false) remember();
  show({ ...state, ...change, ...(change.view && change.view !== state.view && { points: [] }) });
}

/**
 * Asks again for whatever the new state puts out of date.
 * @param {State} next
 * @param {boolean} isAllNew
 */
function show(next, isAllNew = false) {
  const previous = state;
  const differs = (/** @type {(keyof State)[]} */ ...names) => isAllNew || names.some((name) => previous[name] !== next[name]);
  state = next;
  if (differs("view") || state.isEdited) samples.cancel();
  if (differs("view") || state.points.length === 0) {
    for (const channel of [pictures, probes, lossCurves]) channel.cancel();
    [picture, probe, losses] = [null, null, NO_LOSSES];
  }
  if (!state.isEdited && differs(...SAMPLE, "isEdited")) {
    const sample = Object.fromEntries(SAMPLE.map((name) => [name, state[name]]));
    samples.ask("playground/sample", sample, ({ points }) => show({ ...state, points }));
  } else if (state.points.length > 0) {
    if (differs("points", "k", "weights", "aggregate", "band")) askPicture();
    if (differs("points", "weights", "aggregate")) askLosses();
    askProbe();
  }
  showControls(state);
  showGuide(state);
  byId("undo", HTMLButtonElement).disabled = undos.length === 0;
  // A new k shows on the plot only with its reply, which painting now would delay.
  if (differs("view", "points", "residuals", "band", "isEdited")) showResults();
  else lossPlot.redraw();
  showSum(state.view, probe);
  clearTimeout(urlTimer);
  urlTimer = setTimeout(() => byId("playground").hidden || history.replaceState(null, "", toUrl(state)), URL_DELAY_MS);
}

function showResults() {
  showStats(state, picture);
  byId("key").replaceChildren(...keyEntries(state, picture));
  byId("best-k", HTMLButtonElement).disabled = losses.best === null;
  plot.redraw();
  lossPlot.redraw();
}

function askPicture() {
  const asked = scene();
  pictures.ask("playground/picture", asked, (reply) => {
    picture = { ...reply, points: asked.points };
    showResults();
  });
}

function askLosses() {
  lossCurves.ask("playground/losses", scene(), (reply) => {
    losses = reply;
    showResults();
  });
}

function askProbe() {
  const [asked, at] = [scene(), cursor];
  const accept = (/** @type {typeof probe} */ found) => {
    probe = found;
    showSum(state.view, probe);
    plot.redraw();
  };
  if (at && asked.points.length > 0) {
    probes.ask("playground/probe", { scene: asked, at }, (reply) => accept({ ...reply, at, points: asked.points }));
  } else {
    probes.cancel();
    if (probe) accept(null);
  }
}

/** @param {number[][]} points */
function setPoints(points) {
  update({ points, isEdited: true });
}

allowEditing(plot, {
  state: () => state,
  remember,
  setPoints,
  setCursor(place) {
    cursor = place;
    askProbe();
  },
});
byId("undo").onclick = undo;
byId("clear").onclick = () => {
  remember();
  setPoints([]);
};
byId("redraw").onclick = () => update({ seed: state.seed + 1, isEdited: false });
byId("best-k").onclick = () => update({ k: losses.best ?? state.k });
lossPlot.canvas.addEventListener("click", (event) => {
  if (losses.best !== null) update({ k: Math.min(losses.losses.length, Math.round(lossPlot.place(event)[0])) });
});
byId("save-points").onclick = () => download("points.csv", new Blob([toCsv(state)], { type: "text/csv" }));
byId("save-picture").onclick = () => plot.canvas.toBlob((image) => image && download("neighbours.png", image));
addEventListener("keydown", (event) => {
  if (event.key === "z" && (event.ctrlKey || event.metaKey) && !byId("playground").hidden) undo();
});

/** @param {URLSearchParams} parameters */
export function showPlayground(parameters) {
  // The bare link in the header comes back to the playground as it was left.
  if (hasStarted && parameters.size === 0) show(state);
  else show(fromUrl(parameters), true);
  hasStarted = true;
}
