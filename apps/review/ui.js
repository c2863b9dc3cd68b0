// Small parts of the page. Whatever the server sends is shown as text, never as markup.
import { element, sentence } from '../ohif/page.js';

export { element, sentence };

/** @typedef {Node | string} Child */

const ICONS = {
  back: 'M15 5l-7 7 7 7',
  next: 'M9 5l7 7-7 7',
  undo: 'M9 14L4 9l5-5M4 9h10a6 6 0 010 12h-3',
  redo: 'M15 14l5-5-5-5M20 9H10a6 6 0 000 12h3',
  plus: 'M12 5v14M5 12h14',
  minus: 'M5 12h14',
  fit: 'M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5',
  sun: 'M12 8a4 4 0 100 8 4 4 0 000-8M12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.5 1.5M17.5 17.5L19 19M5 19l1.5-1.5M17.5 6.5L19 5',
  contrast: 'M12 3a9 9 0 100 18 9 9 0 000-18v18M12 8h7M12 12h9M12 16h7',
  download: 'M12 4v11M7 11l5 5 5-5M5 20h14',
  more: 'M6 9l6 6 6-6',
  close: 'M6 6l12 12M18 6L6 18',
};

/** @param {string} tag @param {Record<string, any>} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @param {keyof ICONS} name */
export const icon = name =>
  svg('svg', { viewBox: '0 0 24 24', class: 'icon', 'aria-hidden': true }, svg('path', { d: ICONS[name] }));

/** @param {string} className @param {Child[]} children @returns {HTMLElement} */
export const box = (className, ...children) => element('div', { className }, ...children);

/** @param {string} className @param {Child[]} children @returns {HTMLElement} */
export const span = (className, ...children) => element('span', { className }, ...children);

/** @param {string} title @param {Child[]} children @returns {HTMLElement} */
export const section = (title, ...children) =>
  element('section', { ariaLabel: title }, element('h2', {}, title), ...children);

/** @param {string} title @param {Child[]} children @returns {HTMLElement} */
export const field = (title, ...children) => element('label', { className: 'field' }, span('', title), ...children);

/** @param {string[][]} choices each value and its text @param {object} properties @returns {HTMLSelectElement} */
export const select = (choices, properties) =>
  Object.assign(
    element('select', {}, ...choices.map(([value, text]) => element('option', { value }, text))),
    properties,
  );

/**
 * A button that shows when its work takes a while, and tells why it failed.
 * @param {Child | Child[]} content @param {() => any} work @param {object} [properties] @returns {HTMLButtonElement}
 */
export function button(content, work, properties) {
  const made = element('button', { type: 'button', ...properties }, ...[content].flat());
  made.onclick = async () => {
    if (made.ariaBusy) return;
    made.ariaBusy = 'true';
    try {
      await work();
    } catch (error) {
      complain(error);
    }
    made.ariaBusy = null;
  };
  return made;
}

/** @param {keyof ICONS} name @param {string} label @param {string} key @param {() => any} work */
export const iconButton = (name, label, key, work) =>
  button(icon(name), work, { ariaLabel: label, title: key ? `${label} (${key})` : label, className: 'square' });

/** Redrawing only what changed keeps the focus, and a click that is under way. @param {HTMLElement} parent @param {Child[]} children */
export function fill(parent, children) {
  const markup = children.map(child => (child instanceof Element ? child.outerHTML : child)).join('');
  if (drawn.get(parent) === markup) return;
  const focusable = () => [...parent.querySelectorAll('a, button, input, select')];
  const focused = focusable().indexOf(/** @type {Element} */ (document.activeElement));
  parent.replaceChildren(...children);
  drawn.set(parent, markup);
  /** @type {HTMLElement | undefined} */ (focusable()[focused])?.focus({ preventScroll: true });
}
const drawn = new WeakMap();

/** Show a message in place of the last. A fault stays until it is closed. @param {string} text */
export function tell(text, fault = false) {
  const notice = box(
    fault ? 'notice fault' : 'notice',
    span('', text),
    iconButton('close', 'Close', '', () => tell('')),
  );
  document.querySelector('#notices')?.replaceChildren(...(text ? [notice] : []));
  if (!fault) setTimeout(() => notice.remove(), 6000);
}

/** @param {any} error */
export const complain = error => tell(sentence(error.message), true);

/**
 * Ask in a dialog. Enter takes the first choice, and Escape gives ''.
 * @param {string} title @param {Child[]} content @param {string[]} choices @returns {Promise<string>}
 */
export function choose(title, content, choices, cancel = 'Cancel') {
  const buttons = choices.map((value, at) => element('button', { value, className: at ? '' : 'primary' }, value));
  const leave = element('button', { value: '', formNoValidate: true }, cancel);
  const form = element('form', { method: 'dialog' }, element('h2', {}, title), ...content);
  form.append(box('choices', ...buttons, leave));
  const dialog = document.body.appendChild(element('dialog', { ariaLabel: title }, form));
  dialog.showModal();
  return new Promise(resolve => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}

/** @param {Child[]} children @returns {HTMLElement} */
export const paragraph = (...children) => element('p', {}, ...children);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** @type {Record<string, string>} */
export const NOUNS = { ceph: 'film', teeth: 'photo' };

/** A number with a real minus sign, rounded as the reports round it. @param {number} value @param {string} unit */
export function figure(value, unit = '', plus = '') {
  const digits = unit === 'ratio' ? 3 : 1;
  const size = Math.floor(Math.abs(value) * 10 ** digits + 0.500001) / 10 ** digits;
  return (size ? (value < 0 ? '−' : plus) : '') + size.toFixed(digits);
}

/** @type {Record<string, string>} */
export const UNITS = { deg: '°', mm: ' mm', '%': ' %', ratio: '' };

/** The terms and descriptions of a summary. @param {{topic: string, verdict: string, evidence: string}[]} summary */
export const summaryLines = (summary, withEvidence = false) =>
  summary.flatMap(({ topic, verdict, evidence }) => [
    element('dt', {}, topic),
    element('dd', { title: evidence }, sentence(verdict).slice(0, -1), withEvidence ? element('small', { className: 'muted' }, evidence) : ''),
  ]);
