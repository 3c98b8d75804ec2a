/** Elements are built from nodes and strings, never from markup, so a file's text stays text. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (made);
}

/**
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 * @returns {Kind}
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (!found || (kind && !(found instanceof kind))) throw new Error(`the page has no fitting #${id}`);
  return /** @type {Kind} */ (found);
}

/**
 * @param {string[]} headings
 * @param {HTMLTableRowElement[]} rows
 */
export function table(headings, rows) {
  const heads = headings.map((heading) => element("th", { scope: "col" }, heading));
  return element("table", {}, element("thead", {}, element("tr", {}, ...heads)), element("tbody", {}, ...rows));
}

/**
 * One entry of a chart's key.
 * @param {string} symbol
 * @param {string} colour the name of a colour in base.css
 * @param {string} meaning
 */
export function keyEntry(symbol, colour, meaning) {
  const mark = element("b", { ariaHidden: "true" }, symbol);
  mark.style.color = `var(--${colour})`;
  return element("span", {}, mark, meaning);
}

/**
 * @param {string} name
 * @param {Blob} content
 */
export function download(name, content) {
  const href = URL.createObjectURL(content);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
