/** Numbers and cells, for people to read. */

/** @typedef {number | string | boolean | null} Cell */

const SIGNIFICANT = new Intl.NumberFormat("en", { maximumSignificantDigits: 5 });
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 6 });

/** @param {number} value */
const isExtreme = (value) => value !== 0 && (Math.abs(value) < 1e-3 || Math.abs(value) >= 1e12);

/**
 * To four decimals, as one would work by hand.
 * @param {Cell | Cell[]} value
 * @returns {string}
 */
export function figure(value) {
  if (Array.isArray(value)) return `[${value.map(figure).join(", ")}]`;
  if (typeof value !== "number") return String(value ?? "");
  return isExtreme(value) ? value.toExponential(3) : String(Number(value.toFixed(4)));
}

/**
 * To five significant digits, but with every digit before the point.
 * @param {Cell} value
 */
export function amount(value) {
  if (typeof value !== "number") return String(value ?? "–");
  return isExtreme(value) ? value.toExponential(3) : (Math.abs(value) < 1e5 ? SIGNIFICANT : WHOLE).format(value);
}

/** @param {number} value */
export function tickLabel(value) {
  if (isExtreme(value)) return Number(value.toPrecision(4)).toExponential();
  return Math.abs(value) >= 1e4 ? COMPACT.format(value) : String(Number(value.toPrecision(8)));
}

/**
 * @param {number} share
 * @param {number} decimals
 */
export function percent(share, decimals = 0) {
  return `${(100 * share).toFixed(decimals)}%`;
}

/**
 * @param {string} text
 * @param {number} length
 */
export function shortened(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}
