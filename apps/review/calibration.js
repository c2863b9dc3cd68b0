// A film's scale: two clicks on its ruler, or a known pixel size.
import { box, button, choose, element, field, fill, paragraph, section, span, svg } from './ui.js';
import { distance } from './viewer.js';

/** @typedef {import('./viewer.js').Point} Point */

/** @type {Record<string, string>} */
const SOURCES = { ruler: 'from the ruler', user: 'as given' };

/** Ask for a number, with a decimal point or comma. @param {string} title @param {string} label @param {number} most */
export async function askNumber(title, label, most, value = '') {
  const input = element('input', { inputMode: 'decimal', required: true, value, autocomplete: 'off' });
  const number = () => Number(input.value.replace(/mm\s*$/i, '').replace(',', '.'));
  input.oninput = () =>
    input.setCustomValidity(number() > 0 && number() <= most ? '' : `Give a number above 0, up to ${most}.`);
  const answer = choose(title, [field(label, input)], ['Calibrate']);
  input.select();
  return (await answer) ? number() : undefined;
}

export class Calibration {
  /** @param {import('./session.js').Session} session @param {import('./viewer.js').Viewer} viewer @param {() => void} release */
  constructor(session, viewer, release) {
    this.session = session;
    this.viewer = viewer;
    this.release = release;
    /** The clicks so far, while calibrating. @type {Point[] | undefined} */
    this.ends = undefined;
    this.onchange = () => {};
    this.state = box('scale');
    this.actions = box('line');
    this.panel = section('Scale', this.state, this.actions);
    /** @type {import('./viewer.js').Tool} */
    this.tool = { aims: true, magnifies: true, click: at => this.click(at) };
  }

  get active() {
    return Boolean(this.ends);
  }

  start() {
    this.release();
    this.ends = [];
    this.before = this.viewer.fitted;
    this.viewer.fit(); // The ruler lies at the film's edge.
    this.viewer.surface.focus();
    this.onchange();
  }

  stop() {
    if (this.ends && this.before) this.viewer.fit(...this.before);
    this.ends = undefined;
  }

  /** @param {Point} at */
  async click(at) {
    const { ends } = this;
    if (!ends || (ends.length && distance(ends[0], at) < 3)) return;
    ends.push(at.map(part => Math.round(part * 100) / 100));
    this.onchange();
    if (ends.length < 2) return;
    const mm = await askNumber('Calibrate', 'Distance between the two marks, in mm', 500, localStorage.ruler);
    if (mm) this.session.describe({ ruler: [...ends.flat(), (localStorage.ruler = mm)] });
    this.release();
  }

  async type() {
    const mm = await askNumber('Pixel size', 'Width of a pixel, in mm', 5, this.session.edit.facts.spacing?.[0]);
    if (mm) this.session.describe({ spacing: [mm, mm * this.viewer.aspect], ruler: null });
  }

  advice() {
    const text = this.ends?.length
      ? 'Now click a second mark, far from the first.'
      : 'Click a mark on the film’s ruler.';
    return [
      paragraph(element('strong', {}, 'Calibrate'), ` ${text} `, span('muted', 'Scroll to zoom in.')),
      button('Cancel', this.release),
    ];
  }

  /** @param {any} image as the server calibrated it */
  show(image) {
    if (!image) return;
    const steps = [...new Set(image.spacing_mm?.map((/** @type {number} */ step) => Number(step.toPrecision(4))))];
    const source = SOURCES[image.spacing_source] ?? 'from the file';
    const text = steps.length
      ? `${steps.join(' × ')} mm per pixel, ${source}`
      : 'Not calibrated, so there are no lengths.';
    fill(this.state, [span(steps.length ? '' : 'doubtful', text)]);
    fill(this.actions, [
      button('Calibrate on the ruler', () => this.start(), { className: steps.length ? '' : 'warning', title: 'C' }),
      button('Pixel size', () => this.type()),
    ]);
  }

  /** The person's ruler, or else what was read on the film's. */
  marks() {
    const { facts, ruler: read } = this.session.edit;
    const ruler = facts.ruler ?? read;
    const stored = ruler ? [ruler.slice(0, 2), ruler.slice(2, 4)] : [];
    const given = this.ends?.length === 1 && this.viewer.cursor ? [...this.ends, this.viewer.cursor] : this.ends;
    const ends = (given ?? stored).map(this.viewer.toScreen);
    if (!ends.length) return [];
    const [x, y] = [0, 1].map(axis => (ends[0][axis] + ends[ends.length - 1][axis]) / 2);
    const dots = ends.map(([cx, cy]) => svg('circle', { cx, cy, r: 3 }));
    const text = given ? '' : svg('text', { x: x - 8, y: y - 6, 'text-anchor': 'end' }, `${ruler[4]} mm${facts.ruler ? '' : ' read'}`);
    return [svg('g', { class: 'ruler' }, svg('path', { d: `M${ends.join('L')}` }), ...dots, text)];
  }
}
