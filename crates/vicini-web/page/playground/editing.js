/** Adding, moving and deleting points, by pointer, touch and keyboard. */

import { byId } from "../shared/dom.js";
import { checked } from "./controls.js";
import { MOST_POINTS, SIDE } from "./state.js";

/**
 * @typedef {object} Editor
 * @property {() => import("./state.js").State} state
 * @property {() => void} remember marks a place to undo to
 * @property {(points: number[][]) => void} setPoints
 * @property {(place: number[] | null) => void} setCursor
 */

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** @param {number[]} place */
const tidy = (place) => place.map((value) => Number(Math.min(SIDE, Math.max(0, value)).toFixed(3)));

/**
 * @param {import("../shared/plot.js").Plot} plot
 * @param {Editor} editor
 */
export function allowEditing(plot, { state, remember, setPoints, setCursor }) {
  const { canvas } = plot;
  let cursor = [SIDE / 2, SIDE / 2];
  /** The point being moved, or -1. */
  let held = -1;
  let isRemembered = false;

  /** @param {number} reach in pixels */
  const pointed = (reach) => plot.hit(state().points, cursor, reach);

  /** @param {number[]} place */
  function moveTo(place) {
    cursor = tidy(place);
    if (held >= 0 && held < state().points.length) {
      if (!isRemembered) remember();
      isRemembered = true;
      setPoints(state().points.with(held, [...cursor, ...state().points[held].slice(2)]));
    }
    setCursor(cursor);
  }

  function add() {
    const { view, points } = state();
    if (points.length >= MOST_POINTS) {
      byId("playground-error").textContent = `The playground holds at most ${MOST_POINTS} points.`;
      return -1;
    }
    const target = view === "surface" ? byId("new-target", HTMLInputElement).value : checked("class");
    remember();
    setPoints([...points, view === "curve" ? cursor : [...cursor, Number(target)]]);
    return points.length;
  }

  /** @param {number} point */
  function erase(point) {
    if (point < 0) return;
    held = -1;
    remember();
    setPoints(state().points.toSpliced(point, 1));
  }

  canvas.onpointerdown = (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    held = -1;
    moveTo(plot.place(event));
    canvas.setPointerCapture(event.pointerId);
    const point = pointed(event.pointerType === "touch" ? 18 : 9);
    if (checked("tool") === "erase") erase(point);
    if (checked("tool") === "add") [held, isRemembered] = point >= 0 ? [point, false] : [add(), true];
  };
  canvas.onpointermove = (event) => {
    if (!event.isPrimary) return;
    moveTo(plot.place(event));
    canvas.style.cursor = held >= 0 ? "grabbing" : checked("tool") === "add" && pointed(9) >= 0 ? "grab" : "";
  };
  canvas.onpointerup = canvas.onpointercancel = () => (held = -1);
  // A finger that lifts leaves its reading on show.
  canvas.onpointerleave = (event) => event.pointerType === "touch" || setCursor(null);
  canvas.onblur = () => {
    held = -1;
    setCursor(null);
  };
  canvas.oncontextmenu = (event) => {
    if (pointed(9) < 0) return;
    event.preventDefault();
    erase(pointed(9));
  };
  canvas.onkeydown = (event) => {
    if (event.key in ARROWS) {
      moveTo(cursor.map((value, axis) => value + ARROWS[event.key][axis] * (event.shiftKey ? 1 : 0.1)));
    } else if (event.key === "Enter") {
      add();
    } else if (event.key === " ") {
      [held, isRemembered] = [held >= 0 ? -1 : pointed(Infinity), false];
      if (held >= 0) setCursor((cursor = state().points[held].slice(0, 2)));
    } else if (event.key === "Delete" || event.key === "Backspace") {
      erase(pointed(Infinity));
    } else {
      return;
    }
    event.preventDefault();
  };
}
