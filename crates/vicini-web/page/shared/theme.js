/** Light and dark, and the style sheet's colours for canvases. */

/** @type {Map<string, string>} */
const resolved = new Map();
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function announceTheme() {
  resolved.clear();
  dispatchEvent(new Event("themechange"));
}

/** @param {string} name a colour in base.css, such as "blue" */
export function colour(name) {
  let known = resolved.get(name);
  if (!known) {
    // Only an element resolves light-dark().
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = `var(--${name})`;
    known = getComputedStyle(probe).color;
    probe.remove();
    resolved.set(name, known);
  }
  return known;
}

/** @param {HTMLElement} button */
export function offerThemes(button) {
  const root = document.documentElement.dataset;
  prefersDark.addEventListener("change", announceTheme);
  button.addEventListener("click", () => {
    const isDark = root.theme ? root.theme === "dark" : prefersDark.matches;
    root.theme = isDark ? "light" : "dark";
    announceTheme();
  });
}
