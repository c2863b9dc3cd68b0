// A photo's teeth as one FDI number a pixel: painting them, and drawing them over the photo.

/** @typedef {import('./viewer.js').Point} Point */

export class Mask {
  /** @param {number} width @param {number} height */
  constructor(width, height) {
    this.width = width;
    this.height = height;
    this.values = new Uint8Array(width * height);
    /** What the values were last read from or written as: pairs of a value and its length. @type {number[]} */
    this.runs = [];
    /** Each tooth's middle. @type {Map<number, Point>} */
    this.teeth = new Map();
    /** Counts the changes. */
    this.state = 0;
  }

  /** @param {number[]} runs @param {(value: number, start: number, end: number) => void} visit */
  static walk(runs, visit) {
    for (let index = 0, start = 0; index < runs.length; index += 2)
      visit(runs[index], start, (start += runs[index + 1]));
  }

  /** @param {number[]} runs */
  load(runs) {
    if (runs === this.runs) return;
    /** @type {Map<number, number[]>} */
    const sums = new Map();
    Mask.walk(runs, (value, start, end) => {
      this.values.fill(value, start, end);
      const [[area, xs, ys], length] = [sums.get(value) ?? [0, 0, 0], end - start];
      const [x, y] = [(start % this.width) + (length - 1) / 2, Math.floor(start / this.width)];
      if (value) sums.set(value, [area + length, xs + length * x, ys + length * y]);
    });
    this.teeth = new Map([...sums].map(([fdi, [area, xs, ys]]) => [fdi, [xs / area, ys / area]]));
    this.runs = runs;
    this.state++;
  }

  encode() {
    const [{ values }, runs] = [this, /** @type {number[]} */ ([])];
    for (let start = 0, end = 1; start < values.length; start = end++) {
      while (end < values.length && values[end] === values[start]) end++;
      runs.push(values[start], end - start);
    }
    return runs;
  }

  /** @param {Point} point */
  at(point) {
    const [x, y] = point.map(Math.round);
    return x < 0 || y < 0 || x >= this.width || y >= this.height ? 0 : this.values[y * this.width + x];
  }

  /**
   * Change the pixels within a radius of a line.
   * @param {Point} from @param {Point} to @param {number} radius @param {(value: number) => number} change
   */
  stroke([x0, y0], [x1, y1], radius, change) {
    const [dx, dy, { values, width, height }] = [x1 - x0, y1 - y0, this];
    const [left, right] = [
      Math.max(0, Math.ceil(Math.min(x0, x1) - radius)),
      Math.min(width - 1, Math.max(x0, x1) + radius),
    ];
    const [top, bottom] = [
      Math.max(0, Math.ceil(Math.min(y0, y1) - radius)),
      Math.min(height - 1, Math.max(y0, y1) + radius),
    ];
    for (let y = top; y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const along = Math.min(Math.max(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1), 0), 1);
        if ((x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2 <= radius * radius) {
          values[y * width + x] = change(values[y * width + x]);
        }
      }
    }
    this.state++;
  }

  /**
   * Draw at the screen's resolution, which keeps the outlines thin at any zoom. A photo is never turned on the screen.
   * @param {HTMLCanvasElement} canvas @param {import('./viewer.js').Viewer} viewer
   * @param {Record<number, {colour: number[]}>} teeth @param {number} selected
   */
  draw(canvas, viewer, teeth, selected) {
    const [width, height] = ([canvas.width, canvas.height] = viewer.size);
    if (!width || !height) return;
    const { a, d, e, f } = viewer.matrix.inverse();
    const columns = Int32Array.from({ length: width }, (_, x) => Math.round(a * (x + 0.5) + e));
    const shown = new Uint8Array(width * height);
    for (let y = 0; y < height; y++) {
      const row = Math.round(d * (y + 0.5) + f);
      for (let x = 0; x < width && row >= 0 && row < this.height; x++) {
        if (columns[x] >= 0 && columns[x] < this.width)
          shown[y * width + x] = this.values[row * this.width + columns[x]];
      }
    }
    const image = new ImageData(width, height);
    for (let at = 0, { data } = image; at < shown.length; at++) {
      const fdi = shown[at];
      if (!fdi) continue;
      const reach = fdi === selected ? 3 : 2;
      const inner = shown[at - reach] === fdi && shown[at + reach] === fdi;
      const edge = !(inner && shown[at - reach * width] === fdi && shown[at + reach * width] === fdi);
      const colour = edge && fdi === selected ? WHITE : teeth[fdi].colour;
      data[4 * at] = colour[0];
      data[4 * at + 1] = colour[1];
      data[4 * at + 2] = colour[2];
      data[4 * at + 3] = edge ? 255 : fdi === selected ? 100 : 40;
    }
    canvas.getContext('2d')?.putImageData(image, 0, 0);
  }
}

const WHITE = [255, 255, 255];
