/** Starts the file that `vicini trace -o FILE.html` writes. */

import { byId } from "../shared/dom.js";
import { figure } from "../shared/format.js";
import { offerThemes } from "../shared/theme.js";
import { Player } from "./player.js";

/** @type {import("./player.js").Recording} */
const handedOut = JSON.parse(byId("recording").textContent ?? "");
const queryCells = handedOut.model.features.map(
  (name, at) => `${name} = ${figure(handedOut.query[at]) || "missing"}`,
);

byId("about").textContent = `k-nearest neighbours predicts ${handedOut.model.target} for ${queryCells.join(", ")}.`;
offerThemes(byId("theme"));
new Player(byId("player")).load(handedOut);
