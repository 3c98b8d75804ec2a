/** Opening a file and choosing its target. */

import { Channel } from "../shared/channel.js";
import { byId, element } from "../shared/dom.js";
import { amount } from "../shared/format.js";
import { showFit } from "./overview.js";

/**
 * @typedef {object} Workspace
 * @property {string | null} name
 * @property {{rows: number, columns: string[], notes: string[]} | null} table
 * @property {import("./overview.js").Fit | null} fit
 */

const MOST_BYTES = 256 * 2 ** 20;

const changes = new Channel(byId("data-error"));
const target = byId("target", HTMLSelectElement);
/** @type {Workspace} */
let open = { name: null, table: null, fit: null };
let hasStarted = false;

function showHeading() {
  const { name, table, fit } = open;
  byId("opener").classList.toggle("empty", name === null);
  byId("data-title").textContent = name ?? "Question a model of your own.";
  byId("data-about").textContent = table
    ? `${amount(table.rows)} rows and ${table.columns.length} columns.${fit ? "" : " Choose the column to predict, and vicini fits a model."}`
    : fit ? "A saved model." : "See how well it predicts, which columns matter, and the rows behind any answer.";
  byId("target-field").hidden = !table;
  const columns = (table?.columns ?? []).map((column) => element("option", { value: column }, column));
  target.replaceChildren(element("option", { value: "", hidden: true }, "Choose…"), ...columns);
  target.value = fit?.report.target ?? "";
}

/**
 * @param {string} status what to say meanwhile
 * @param {string} path
 * @param {object} [body]
 */
async function change(status, path, body) {
  hasStarted = true;
  byId("data-status").textContent = status;
  byId("fit").classList.add("stale");
  await changes.ask(path, body, (/** @type {Workspace} */ workspace) => {
    open = workspace;
    byId("fit").hidden = !open.fit;
    if (open.fit) showFit(open.fit, open.table?.notes ?? []);
  });
  if (changes.isBusy) return;
  byId("data-status").textContent = "";
  byId("fit").classList.remove("stale");
  showHeading();
}

/** @param {File | undefined} file */
function openFile(file) {
  if (!file) return;
  location.hash = "#data";
  if (file.size > MOST_BYTES) {
    byId("data-error").textContent = `The page takes files of up to 256 MiB; open this one with \`vicini explore FILE\`.`;
  } else {
    change(`Reading ${file.name}…`, `data/file?name=${encodeURIComponent(file.name)}`, file);
  }
}

export function showData() {
  if (!hasStarted) change("Checking the model…", "data");
}

export function watchDrops() {
  const picker = byId("file", HTMLInputElement);
  picker.onchange = () => {
    openFile(picker.files?.[0]);
    picker.value = "";
  };
  target.onchange = () => change(`Fitting a model of ${target.value}…`, "data/target", { target: target.value });
  addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    openFile(event.dataTransfer?.files[0]);
  });
}
