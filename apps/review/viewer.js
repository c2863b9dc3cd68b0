// The image on its stage: zooming, panning, and handing clicks, drags and keys to the tool in use.
import { box, element, svg } from './ui.js';

/** @typedef {number[]} Point x and y. In the image, (0, 0) is the centre of the top-left pixel. */
/** @typedef {{move: (at: Point) => void, end?: (moved: boolean) => void, cancel?: () => void}} Drag a second finger cancels it, or else ends it */
/**
 * @typedef {object} Tool
 * @property {(at: Point, touch: boolean) => Drag | undefined} [grab] without a drag, the image is panned
 * @property {(at: Point) => void} [click]
 * @property {(step: Point) => boolean} [nudge] for an arrow key; false pans instead
 * @property {boolean} [aims] the arrow keys move a cursor, and Enter clicks there
 * @property {boolean} [magnifies]
 */

const LENS = 176;
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {Point} a @param {Point} b */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @param {DOMMatrix} matrix @param {Point} point */
const apply = ({ a, b, c, d, e, f }, [x, y]) => [a * x + c * y + e, b * x + d * y + f];

export class Viewer {
  /** @param {ImageBitmap} picture @param {any} geometry the image's own size and pixel shape */
  constructor(picture, { width, height, spacing_mm: spacing, pixel_aspect: aspect }) {
    this.picture = picture;
    this.width = width;
    this.height = height;
    this.aspect = spacing ? spacing[1] / spacing[0] : aspect;
    /** Clockwise quarter turns that stand the image upright. */
    this.turns = 0;
    this.matrix = new DOMMatrix();
    /** @type {Tool} */
    this.tool = {};
    /** Where the pointer, or the keyboard's stand-in for it, is. @type {Point | undefined} */
    this.cursor = undefined;
    /** What the magnifier shows, if not the cursor. @type {Point | undefined} */
    this.magnified = undefined;
    this.ondraw = () => {};
    this.canvas = element('canvas', { className: 'picture' });
    this.marks = svg('svg', { class: 'marks' });
    this.glass = element('canvas', { className: 'picture' });
    this.lens = Object.assign(box('lens', this.glass), { hidden: true });
    this.surface = box('surface', this.canvas, this.marks, this.lens);
    Object.assign(this.surface, { tabIndex: 0, role: 'application', ariaLabel: 'The image' });
    this.size = [0, 0];
    this.pending = 0;
    this.painted = '';
    this.listen();
    new ResizeObserver(() => this.resize()).observe(this.surface);
  }

  /** Screen pixels for each of the image's. */
  get scale() {
    return Math.hypot(this.matrix.a, this.matrix.b);
  }

  get middle() {
    return [this.size[0] / 2, this.size[1] / 2];
  }

  /** @param {Point} point */
  toScreen = point => apply(this.matrix, point);

  /** @param {Point} point */
  toImage = point => apply(this.matrix.inverse(), point);

  /** @param {Point} point */
  inside = ([x, y]) => [Math.min(Math.max(x, 0), this.width - 1), Math.min(Math.max(y, 0), this.height - 1)];

  resize() {
    const [before, size] = [this.middle, [this.surface.clientWidth, this.surface.clientHeight]];
    if (!distance(size, this.size)) return;
    this.size = size;
    if (this.fitted) this.fit(...this.fitted);
    else this.pan([this.middle[0] - before[0], this.middle[1] - before[1]]);
  }

  /** Show these points with a margin or, without any, the whole image. @param {Point[]} [points] */
  fit(points, margin = 1.02) {
    this.size = [this.surface.clientWidth, this.surface.clientHeight];
    const upright = new DOMMatrix().rotate(90 * this.turns).scale(1, this.aspect);
    const shown = (
      points ?? [
        [0, 0],
        [this.width, this.height],
      ]
    ).map(point => apply(upright, point));
    const [xs, ys] = [0, 1].map(axis => shown.map(point => point[axis]).sort((a, b) => a - b));
    const [[left, right], [top, bottom]] = [xs, ys].map(values => [values[0], values[values.length - 1]]);
    const scale = Math.min(this.size[0] / Math.max(right - left, 20), this.size[1] / Math.max(bottom - top, 20));
    const placed = new DOMMatrix().translate(...this.middle).scale(scale / margin);
    this.matrix = placed.translate(-(left + right) / 2, -(top + bottom) / 2).multiply(upright);
    /** @type {[Point[] | undefined, number] | undefined} */
    this.fitted = [points, margin];
    this.redraw();
  }

  /** @param {Point} step on the screen */
  pan([x, y]) {
    this.matrix = new DOMMatrix().translate(x, y).multiply(this.matrix);
    this.fitted = undefined;
    this.redraw();
  }

  /** @param {number} factor @param {Point} about on the screen */
  zoom(factor, [x, y] = this.middle) {
    const least = 100 / Math.max(this.width, this.height);
    const allowed = Math.min(Math.max(factor, least / this.scale), 30 / this.scale);
    this.matrix = new DOMMatrix().scale(allowed, allowed, 1, x, y).multiply(this.matrix);
    this.pan([0, 0]);
  }

  /** Bring a point to the middle, unless it is well in sight. @param {Point} point */
  reveal(point) {
    const [[x, y], [midX, midY]] = [this.toScreen(point), this.middle];
    if (Math.abs(x - midX) > 0.9 * midX || Math.abs(y - midY) > 0.9 * midY) this.pan([midX - x, midY - y]);
  }

  /** @param {Tool} tool */
  use(tool) {
    this.tool = tool;
    this.surface.classList.toggle('aiming', Boolean(tool.aims));
    this.redraw();
  }

  redraw() {
    this.pending ||= requestAnimationFrame(() => {
      this.pending = 0;
      const view = `${this.size} ${this.matrix}`;
      if (view !== this.painted) this.paint(this.canvas, this.size, this.matrix);
      this.painted = view;
      this.magnify((this.tool.magnifies && this.cursor) || this.magnified);
      this.ondraw();
    });
  }

  /** @param {HTMLCanvasElement} canvas @param {number[]} size @param {DOMMatrix} matrix */
  paint(canvas, [width, height], matrix) {
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', { alpha: false }));
    context.setTransform(new DOMMatrix().scale(devicePixelRatio).multiply(matrix));
    context.drawImage(this.picture, -0.5, -0.5, this.width, this.height);
  }

  /** The magnifier lies over the neck, unless the point is near there. @param {Point | undefined} point */
  magnify(point) {
    this.lens.hidden = !point;
    if (!point) return;
    const [x, y] = this.toScreen(point);
    this.lens.classList.toggle('away', x < LENS + 40 && y > this.size[1] - LENS - 40);
    const enlarged = new DOMMatrix()
      .translate(LENS / 2, LENS / 2)
      .scale(3)
      .translate(-x, -y);
    this.paint(this.glass, [LENS, LENS], enlarged.multiply(this.matrix));
  }

  /** Gives whether the key was used. @param {KeyboardEvent} event */
  key({ key, shiftKey }) {
    const { aims, nudge, grab, click } = this.tool;
    const cursor = this.cursor ?? this.toImage(this.middle);
    if (key === 'Enter' && aims) {
      const drag = grab?.(cursor, false);
      if (drag) drag.end?.(false);
      else click?.(cursor);
      return true;
    }
    if (!ARROWS[key]) return false;
    const way = apply(new DOMMatrix().rotate(-90 * this.turns), ARROWS[key]).map(Math.round);
    const step = way.map(part => part * (shiftKey ? 10 : 1));
    if (aims) {
      const stride = shiftKey ? 20 / this.scale : 1;
      this.reveal((this.cursor = this.inside(cursor.map((part, axis) => part + stride * way[axis]))));
    } else if (!nudge?.(step)) this.pan(ARROWS[key].map(part => -40 * part));
    this.redraw();
    return true;
  }

  listen() {
    const { surface } = this;
    /** @type {Map<number, Point>} */
    const pointers = new Map();
    /** @type {{start: Point, moved: boolean, drag?: Drag} | undefined} */
    let gesture;
    const where = (/** @type {MouseEvent} */ { clientX, clientY }) => {
      const { left, top } = surface.getBoundingClientRect();
      return [clientX - left, clientY - top];
    };

    surface.onpointerdown = event => {
      if (event.button > 1) return;
      const start = where(event);
      surface.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, start);
      if (gesture?.drag?.cancel) gesture.drag.cancel();
      else gesture?.drag?.end?.(true);
      const alone = pointers.size === 1 && event.button === 0;
      this.cursor = this.toImage(start);
      const drag = alone ? this.tool.grab?.(this.cursor, event.pointerType === 'touch') : undefined;
      gesture = { start, moved: !alone, drag };
      this.redraw();
    };
    surface.onpointermove = event => {
      const [at, last] = [where(event), pointers.get(event.pointerId)];
      this.cursor = this.toImage(at);
      if (this.tool.aims) this.redraw();
      if (!gesture || !last || !(gesture.moved ||= distance(at, gesture.start) > (gesture.drag ? 2 : 4))) return;
      const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
      pointers.set(event.pointerId, at);
      if (gesture.drag) return gesture.drag.move(this.cursor);
      this.pan(at.map((part, axis) => (part - last[axis]) / pointers.size));
      if (other)
        this.zoom(
          distance(at, other) / (distance(last, other) || 1),
          at.map((part, axis) => (part + other[axis]) / 2),
        );
    };
    surface.onpointerup = surface.onpointercancel = event => {
      pointers.delete(event.pointerId);
      if (!gesture || pointers.size) return;
      const { start, moved, drag } = gesture;
      gesture = undefined;
      if (drag) drag.end?.(moved);
      else if (!moved && event.type === 'pointerup') this.tool.click?.(this.toImage(start));
      this.redraw();
    };
    surface.onpointerleave = () => {
      this.cursor = undefined;
      this.redraw();
    };
    const wheel = (/** @type {WheelEvent} */ event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002)), where(event));
    };
    surface.addEventListener('wheel', wheel, { passive: false });
  }

  /** A cross where the tool would act, or a ring of the brush's size. */
  cursorMarks(radius = 0) {
    if (!this.tool.aims) return [];
    const [x, y] = this.toScreen(this.cursor ?? this.toImage(this.middle));
    const ring = svg('circle', { class: 'cursor', cx: x, cy: y, r: radius });
    return [radius ? ring : svg('path', { class: 'cursor', d: `M${x - 12} ${y}h9m6 0h9M${x} ${y - 12}v9m0 6v9` })];
  }
}
