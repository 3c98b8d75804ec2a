/** The example that the page's replay runs on. Each edit has the engine record it anew. */

import { Channel } from "../shared/channel.js";
import { byId, element } from "../shared/dom.js";
import { Player } from "./player.js";

const WORKED_ROWS = [[1, 1, 10], [2, 1, 20], [4, 1, 35], [8, 7, 80], [9, 8, 90], [7, 9, 85]];
/** What the worked example's targets become for the vote. */
const WORKED_CLASSES = ["red", "blue", "blue", "red", "red", "blue"];
const WORKED_TARGETS = WORKED_ROWS.map((row) => String(row[2]));
const WORKED_FIELDS = { "query-a": "2", "query-b": "2", "example-k": "3", "example-weights": "uniform", "example-task": "regress" };

const form = byId("example", HTMLFormElement);
const rows = byId("example-rows", HTMLTableSectionElement);
const player = new Player(byId("player"));
const recordings = new Channel(byId("replay-error"));

/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (byId(id));
const rowInputs = () => [...rows.rows].map((row) => [...row.querySelectorAll("input")]);

function record() {
  if (!form.checkValidity()) {
    recordings.cancel();
    byId("replay-error").textContent = "Fill in every cell: a, b and the query with numbers, and k with a whole number from 1.";
    return;
  }
  const example = {
    rows: rowInputs().map(([a, b, y]) => [a.valueAsNumber, b.valueAsNumber, y.value]),
    query: [field("query-a").valueAsNumber, field("query-b").valueAsNumber],
    k: field("example-k").valueAsNumber,
    weights: field("example-weights").value,
    task: field("example-task").value,
  };
  recordings.ask("replay", example, (recording) => player.load(recording));
}

/** @param {(number | string)[][]} values */
function setRows(values) {
  const line = (/** @type {(number | string)[]} */ cells, /** @type {number} */ row) => {
    const inputs = ["a", "b", "y"].map((name, at) =>
      element("input", { type: name === "y" ? "text" : "number", step: "any", required: true, value: String(cells[at]), ariaLabel: `${name} of row ${row}` }),
    );
    const onclick = () => setRows(typedRows().toSpliced(row, 1));
    const remove = element("button", { type: "button", className: "quiet", ariaLabel: `Remove row ${row}`, disabled: values.length === 1, onclick }, "×");
    return element("tr", {}, element("th", { scope: "row" }, String(row)), ...[...inputs, remove].map((part) => element("td", {}, part)));
  };
  rows.replaceChildren(...values.map(line));
  record();
}

function typedRows() {
  return rowInputs().map((inputs) => inputs.map((input) => input.value));
}

function reset() {
  for (const [id, value] of Object.entries(WORKED_FIELDS)) field(id).value = value;
  setRows(WORKED_ROWS);
}

/** Targets that the user has not touched change with the task. */
function swapTargets() {
  const [from, to] = field("example-task").value === "classify" ? [WORKED_TARGETS, WORKED_CLASSES] : [WORKED_CLASSES, WORKED_TARGETS];
  const targets = rowInputs().map((inputs) => inputs[2]);
  if (targets.every((target, row) => target.value === from[row])) targets.forEach((target, row) => (target.value = to[row]));
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", (event) => {
  if (event.target === byId("example-task")) swapTargets();
  record();
});
byId("add-row").onclick = () => setRows([...typedRows(), [5, 5, typedRows()[0][2]]]);
byId("example-reset").onclick = reset;

export function showReplay() {
  if (rows.rows.length === 0) reset();
}
