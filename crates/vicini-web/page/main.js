/** Shows the section that the URL names. Each starts when it is first shown. */

import { showData, watchDrops } from "./data/opener.js";
import { showPlayground } from "./playground/index.js";
import { showReplay } from "./replay/editor.js";
import { byId } from "./shared/dom.js";
import { offerThemes } from "./shared/theme.js";

/** @type {Map<string, (parameters: URLSearchParams) => void>} */
const SECTIONS = new Map([
  ["playground", showPlayground],
  ["replay", showReplay],
  ["data", showData],
]);

function route() {
  const [wanted, parameters] = location.hash.slice(1).split("?");
  const shown = SECTIONS.has(wanted) ? wanted : (document.body.dataset.start ?? "playground");
  for (const name of SECTIONS.keys()) byId(name).hidden = name !== shown;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#${shown}` ? "page" : null;
  }
  SECTIONS.get(shown)?.(new URLSearchParams(parameters));
}

offerThemes(byId("theme"));
watchDrops();
addEventListener("hashchange", route);
route();
