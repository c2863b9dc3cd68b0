// A photo's dental chart: which numbers it can hold, and where each is drawn.
import { shifted } from './numbering.js';
import { box, span } from './ui.js';

/**
 * @typedef {object} Tooth
 * @property {string} name @property {number[]} colour @property {Record<string, string>} written in each notation
 * @property {number} mirrored @property {number} jaw its number when the mirror or the jaw is changed
 * @property {number} place @property {number | null} deciduous the permanent and the deciduous tooth of its place
 */

const HALF = [
  [6, 6],
  [17.5, 10.5],
  [27, 20],
  [33, 33],
  [37.5, 47],
  [40.5, 62],
  [42.5, 77.5],
  [43.5, 93],
];
/** Where an arch has each place, in percent, from the patient's right. */
const ARCH = [...HALF.map(([x, y]) => [50 - x, y]).reverse(), ...HALF.map(([x, y]) => [50 + x, y])];

export class Chart {
  /** @param {import('./session.js').Session} session @param {import('./mask.js').Mask} mask @param {any} opened */
  constructor(session, mask, opened) {
    this.session = session;
    this.mask = mask;
    /** @type {Record<number, Tooth>} */
    this.teeth = opened.teeth;
    /** @type {Record<string, number[]>} */
    this.jaws = opened.charts;
  }

  get notation() {
    return localStorage.notation in this.teeth[11].written ? localStorage.notation : 'fdi';
  }

  /** @param {number} fdi */
  written(fdi) {
    return this.teeth[fdi].written[this.notation];
  }

  /** The permanent numbers of each jaw that the photo shows. */
  get rows() {
    const own = this.jaws[this.session.edit.facts.view];
    return own ? [own] : Object.values(this.jaws);
  }

  /** Every number that a tooth of this photo can have. */
  get numbers() {
    const places = this.rows.flat();
    return [...places, ...places.flatMap(place => this.teeth[place].deciduous ?? [])];
  }

  get dentition() {
    const { corrected, facts } = this.session.edit;
    const kinds = new Set([...this.mask.teeth.keys()].map(fdi => (this.teeth[fdi].place === fdi ? 'permanent' : 'deciduous')));
    return corrected ? (kinds.size > 1 ? 'mixed' : ([...kinds][0] ?? '')) : (facts.dentition ?? '');
  }

  /** The number that stands at each place. */
  get places() {
    const young = this.dentition === 'deciduous';
    return this.rows.flat().map(place => {
      const { deciduous } = this.teeth[place];
      return deciduous && !this.mask.teeth.has(place) && (young || this.mask.teeth.has(deciduous)) ? deciduous : place;
    });
  }

  /** As `shifted`, within a jaw. A deciduous neighbour stays one where it can, and a molar that moves in among
   * deciduous molars becomes one.
   * @param {number} from @param {number} to */
  shifted(from, to) {
    const [start, end] = [this.teeth[from].place, this.teeth[to].place];
    const row = this.rows.find(each => each.includes(start) && each.includes(end));
    if (!row || start === end) return new Map();
    const seen = [...this.mask.teeth.keys()];
    const places = shifted(row, seen.map(fdi => this.teeth[fdi].place), start, end);
    const isMilkMolar = (/** @type {number} */ fdi) => fdi > 50 && fdi % 10 > 3 && row.includes(this.teeth[fdi].place);
    const young = [to, ...seen].some(isMilkMolar);
    return new Map(
      [...places.keys()].flatMap(old => seen.filter(fdi => this.teeth[fdi].place === old)).flatMap(fdi => {
        const place = places.get(this.teeth[fdi].place);
        const deciduous = fdi > 50 || (young && fdi % 10 > 5) || (isMilkMolar(to) && from < 50 && fdi % 10 > 3);
        return place ? [[fdi, (deciduous && this.teeth[place].deciduous) || place]] : [];
      }),
    );
  }

  /** For x and y, whether the arch in the photo runs the other way than `ARCH`. The chart is drawn to match. */
  flips() {
    const seen = [...this.mask.teeth].map(([fdi, at]) => [ARCH[this.rows[0].indexOf(this.teeth[fdi].place)], at]);
    const own = seen.filter(([place]) => place);
    return [0, 1].map(axis => {
      const mean = own.reduce((sum, [place]) => sum + place[axis], 0) / own.length;
      return own.length > 3 && own.reduce((sum, [place, at]) => sum + (place[axis] - mean) * at[axis], 0) < 0;
    });
  }

  /** One jaw as an arch, or both as an oval with the upper at the top. @param {(fdi: number) => HTMLElement} cell */
  draw(cell) {
    const [both, flips] = [this.rows.length > 1, this.flips()];
    const cells = this.places.flatMap((fdi, index) => {
      const { deciduous } = this.teeth[fdi];
      const retained = deciduous && deciduous !== fdi && this.mask.teeth.has(deciduous);
      return (retained ? [fdi, deciduous] : [fdi]).map((each, inner) => {
        // A retained tooth stands inside the arch.
        const [x, y] = ARCH[index % ARCH.length].map(part => (inner ? 50 + 0.68 * (part - 50) : part));
        const down = both ? (index < ARCH.length ? y / 2 : 100 - y / 2) : flips[1] ? 100 - y : y;
        const drawn = cell(each);
        Object.assign(drawn.style, { left: `${flips[0] ? 100 - x : x}%`, top: `${down}%` });
        return drawn;
      });
    });
    const sides = [span('', 'Right'), span('count', `${this.mask.teeth.size} seen`), span('', 'Left')];
    const kind = `chart ${this.notation}${both ? ' both' : ''}`;
    return box(kind, ...cells, box('sides', ...(flips[0] ? sides.reverse() : sides)));
  }
}
