/** A canvas with axes. It takes the data's coordinates, and the names of colours in base.css. */

import { shortened, tickLabel } from "./format.js";
import { colour } from "./theme.js";

/**
 * @typedef {{from: number, to: number, title?: string, ticks?: number[], label?: (value: number) => string}} Axis
 * @typedef {{colour: string, width?: number, alpha?: number, dash?: number[]}} Pen
 * @typedef {"circle" | "triangle" | "square" | "diamond"} Shape
 * @typedef {{radius: number, fill?: string, paint?: string, edge?: string, width?: number, alpha?: number, shape?: Shape}} Mark
 */

const PLOT_FONT = "Inter, system-ui, sans-serif";

/**
 * An axis around some values.
 * @param {number[]} values
 * @param {number} margin the share of their range to add at each end
 * @returns {Axis}
 */
export function around(values, margin = 0.06) {
  const finite = values.filter(Number.isFinite);
  if (finite.length === 0) return { from: 0, to: 1 };
  const [low, high] = [finite.reduce((a, b) => Math.min(a, b)), finite.reduce((a, b) => Math.max(a, b))];
  const extra = high - low > 1e-9 * Math.abs(high) ? (high - low) * margin : Math.abs(high) / 10 || 1;
  return { from: low - extra, to: high + extra };
}

/**
 * @param {Axis} axis
 * @param {number} most
 */
function ticksOf({ from, to, ticks }, most) {
  if (ticks) return ticks.filter((_, at) => at % Math.ceil(ticks.length / most) === 0);
  const least = (to - from) / most;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, at) => (first + at) * step + 0);
}

export class Plot {
  /** @type {Axis} */ across = { from: 0, to: 1 };
  /** @type {Axis} */ up = { from: 0, to: 1 };
  box = { left: 0, top: 0, width: 1, height: 1 };
  #isDue = false;
  #paint;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(plot: Plot) => void} paint starts with a call to `axes`, unless there is nothing to show
   */
  constructor(canvas, paint) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
    this.#paint = paint;
    new ResizeObserver(() => this.redraw()).observe(canvas);
    addEventListener("themechange", () => this.redraw());
  }

  /** Paints once, at the next frame. */
  redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      const { canvas, context } = this;
      const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
      if (width === 0 || height === 0) return;
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      context.save();
      context.fillStyle = colour("card");
      context.fillRect(0, 0, width, height);
      context.scale(devicePixelRatio, devicePixelRatio);
      this.#paint(this);
      context.restore();
    });
  }

  /**
   * Draws the grid and its labels, and confines what follows to it.
   * @param {Axis} across
   * @param {Axis} up
   * @param {"square" | "widen"} [equalise] makes a unit as long on both axes, by shrinking the box or by widening an axis
   */
  axes(across, up, equalise) {
    const { context, canvas } = this;
    context.font = `11px ${PLOT_FONT}`;
    const height = canvas.clientHeight - 10 - (across.title ? 38 : 20);
    const rows = Math.max(3, Math.floor(height / 34));
    const widths = ticksOf(up, rows).map((tick) => context.measureText((up.label ?? tickLabel)(tick)).width);
    const left = Math.ceil(Math.max(14, ...widths)) + (up.title ? 28 : 10);
    const box = { left, top: 10, width: canvas.clientWidth - left - 12, height };
    if (equalise === "square") {
      const side = Math.min(box.width, height);
      Object.assign(box, { left: left + (box.width - side) / 2, width: side, height: side });
    } else if (equalise === "widen") {
      const unit = Math.max((across.to - across.from) / box.width, (up.to - up.from) / height);
      const widened = (/** @type {Axis} */ axis, /** @type {number} */ length) => {
        const extra = (unit * length - (axis.to - axis.from)) / 2;
        return { ...axis, from: axis.from - extra, to: axis.to + extra };
      };
      [across, up] = [widened(across, box.width), widened(up, height)];
    }
    Object.assign(this, { across, up, box });

    const [bottom, pen] = [box.top + box.height, { colour: "grid", width: 1 }];
    Object.assign(context, { fillStyle: colour("muted"), textAlign: "right", textBaseline: "middle" });
    for (const tick of ticksOf(up, rows)) {
      this.line([across.from, across.to], [tick, tick], pen);
      context.fillText((up.label ?? tickLabel)(tick), box.left - 6, this.y(tick));
    }
    context.textAlign = "center";
    for (const tick of ticksOf(across, Math.max(2, Math.floor(box.width / (across.label ? 85 : 50))))) {
      this.line([tick, tick], [up.from, up.to], pen);
      const label = (across.label ?? tickLabel)(tick);
      const half = context.measureText(label).width / 2;
      context.fillText(label, Math.min(this.x(tick), canvas.clientWidth - half), bottom + 12);
    }
    context.font = `500 12px ${PLOT_FONT}`;
    context.fillText(shortened(across.title ?? "", 40), box.left + box.width / 2, bottom + 29);
    context.save();
    context.translate(box.left - left + 8, box.top + box.height / 2);
    // A single letter reads better upright.
    if ((up.title ?? "").length > 1) context.rotate(-Math.PI / 2);
    context.fillText(shortened(up.title ?? "", 34), 0, 0);
    context.restore();
    context.beginPath();
    context.rect(box.left - 5, box.top - 5, box.width + 10, box.height + 10);
    context.clip();
  }

  /** @param {number} value */
  x(value) {
    return this.box.left + (this.box.width * (value - this.across.from)) / (this.across.to - this.across.from);
  }

  /** @param {number} value */
  y(value) {
    return this.box.top + (this.box.height * (this.up.to - value)) / (this.up.to - this.up.from);
  }

  /**
   * Where a pointer is, in the data's coordinates, kept within the axes.
   * @param {MouseEvent} event
   */
  place({ offsetX, offsetY }) {
    const within = (/** @type {Axis} */ { from, to }, /** @type {number} */ share) => from + (to - from) * Math.min(1, Math.max(0, share));
    const { left, top, width, height } = this.box;
    return [within(this.across, (offsetX - left) / width), within(this.up, 1 - (offsetY - top) / height)];
  }

  /**
   * The position of the mark under a place, or -1 if none is within `reach` pixels.
   * @param {number[][]} marks
   * @param {number[]} place
   * @param {number} reach
   */
  hit(marks, [x, y], reach) {
    let found = -1;
    marks.forEach((mark, at) => {
      const pixels = Math.hypot(this.x(mark[0]) - this.x(x), this.y(mark[1]) - this.y(y));
      if (pixels <= reach) [found, reach] = [at, pixels];
    });
    return found;
  }

  /**
   * @param {number[]} xs
   * @param {number[]} ys
   * @param {Pen} pen
   */
  line(xs, ys, pen) {
    this.context.beginPath();
    xs.forEach((x, at) => this.context.lineTo(this.x(x), this.y(ys[at])));
    this.#stroke(pen);
  }

  /**
   * @param {number[][]} segments each x and y, and then the other end's
   * @param {Pen} pen
   */
  segments(segments, pen) {
    for (const [x, y, toX, toY] of segments) this.line([x, toX], [y, toY], pen);
  }

  /**
   * A circle on axes with equal units.
   * @param {number[]} centre
   * @param {number} radius
   * @param {Pen} pen
   */
  ring([x, y], radius, pen) {
    this.context.beginPath();
    this.context.arc(this.x(x), this.y(y), this.x(x + radius) - this.x(x), 0, 2 * Math.PI);
    this.#stroke(pen);
  }

  /**
   * @param {number[]} xs
   * @param {number[]} lower
   * @param {number[]} upper
   * @param {Pen} pen
   */
  band(xs, lower, upper, { colour: name, alpha = 0.15 }) {
    const { context } = this;
    context.beginPath();
    xs.forEach((x, at) => context.lineTo(this.x(x), this.y(upper[at])));
    for (let at = xs.length - 1; at >= 0; at--) context.lineTo(this.x(xs[at]), this.y(lower[at]));
    context.save();
    Object.assign(context, { fillStyle: colour(name), globalAlpha: alpha }).fill();
    context.restore();
  }

  /**
   * @param {number[]} place
   * @param {Mark} mark its `paint` is a CSS colour, in place of a named `fill`
   */
  dot(place, { radius, fill, paint, edge, width = 1.5, alpha = 1, shape = "circle" }) {
    const [{ context }, x, y] = [this, this.x(place[0]), this.y(place[1])];
    context.beginPath();
    if (shape === "circle") {
      context.arc(x, y, radius, 0, 2 * Math.PI);
    } else {
      const [corners, turn] = { triangle: [3, 0], diamond: [4, 0], square: [4, 0.5] }[shape];
      for (let corner = 0; corner < corners; corner++) {
        const angle = (2 * Math.PI * (corner + turn)) / corners;
        context.lineTo(x + 1.3 * radius * Math.sin(angle), y - 1.3 * radius * Math.cos(angle));
      }
      context.closePath();
    }
    context.globalAlpha = alpha;
    if (fill || paint) {
      context.fillStyle = paint ?? colour(fill ?? "ink");
      context.fill();
    }
    if (edge) this.#stroke({ colour: edge, width, alpha });
    context.globalAlpha = 1;
  }

  /**
   * Text with a halo, kept inside the axes.
   * @param {string} text
   * @param {number[]} place
   * @param {{colour?: string, rise?: number, size?: number}} style `rise` is in pixels
   */
  label(text, [x, y], { colour: name = "ink", rise = 0, size = 12 } = {}) {
    const { context, box } = this;
    context.save();
    Object.assign(context, { font: `600 ${size}px ${PLOT_FONT}`, textAlign: "center", lineJoin: "round", lineWidth: 4 });
    Object.assign(context, { strokeStyle: colour("card"), fillStyle: colour(name) });
    const half = context.measureText(text).width / 2;
    const left = Math.max(box.left + half, Math.min(box.left + box.width - half, this.x(x)));
    const top = Math.max(box.top + 4, Math.min(box.top + box.height - 4, this.y(y) - rise));
    context.strokeText(text, left, top);
    context.fillText(text, left, top);
    context.restore();
  }

  /** @param {Pen} pen */
  #stroke({ colour: name, width = 2, alpha = 1, dash = [] }) {
    const { context } = this;
    Object.assign(context, { strokeStyle: colour(name), lineWidth: width, lineJoin: "bevel", globalAlpha: alpha });
    context.setLineDash(dash);
    context.stroke();
    context.globalAlpha = 1;
  }
}
