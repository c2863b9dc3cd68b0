// A visit's problem list, in which a person can reword or strike a line, and add notes.
import { ServerError } from './server.js';
import { box, button, choose, element, field, paragraph, sentence, span } from './ui.js';

/** @typedef {(change: {topic: string, text: ?string, was: ?string}) => Promise<unknown>} Store */

/**
 * Ask for new words until they are stored, so that a refusal loses none.
 * @param {string} topic @param {?string} was @param {string} value @param {Store} store
 */
async function write(topic, was, value, store) {
  const [input, fault] = [element('textarea', { value, rows: 5, cols: 60, maxLength: 2000 }), box('banner fault')];
  while (await choose(topic, [fault, field('Your words', input)], ['Save'])) {
    try {
      return await store({ topic, text: input.value.trim() || null, was });
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      fault.textContent = sentence(message);
      // Once the person has seen the other's words, saving again replaces them.
      if (error instanceof ServerError) was = /^somebody else has just written here: (.*)$/s.exec(message)?.[1] ?? was;
    }
  }
}

/** @param {any} visit @param {Store} store @param {() => Promise<void>} update */
export function problemList({ problems, notes, warnings }, store, update) {
  const act = (/** @type {string} */ text, /** @type {string} */ topic, /** @type {() => Promise<unknown>} */ work) =>
    button(text, () => work().finally(update), { ariaLabel: `${text}: ${topic}` });
  const rows = problems.map((/** @type {any} */ { topic, finding, evidence, checked, stands_out: off, edited, struck }) => {
    const words = edited ?? sentence(finding).slice(0, -1);
    const set = (/** @type {?string} */ text) => () => store({ topic, text, was: edited });
    const state = edited ? span('chip saved', 'Edited') : span(`chip ${checked ? 'saved' : 'new'}`, checked ? 'Checked' : 'Not checked');
    const actions = struck
      ? [act('Restore', topic, set(null))]
      : [act('Edit', topic, () => write(topic, edited, words, store)), edited ? act('Restore', topic, set(null)) : act('Strike', topic, set(''))];
    return element(
      'tr',
      { className: struck ? 'struck' : off && !edited ? 'off' : '' },
      element('th', { scope: 'row' }, topic),
      element('td', {}, span('finding', words), element('small', { className: 'muted' }, evidence)),
      element('td', {}, state),
      element('td', {}, box('group', ...actions)),
    );
  });
  return box(
    'problems',
    element('table', {}, element('caption', {}, 'Problem list'), element('tbody', {}, ...rows)),
    box('warnings', ...warnings.map((/** @type {string} */ text) => paragraph(text))),
    element('p', { className: 'notes' }, notes ?? ''),
    button(notes ? 'Edit the notes' : 'Add notes', () => write('Notes', notes, notes ?? '', store).finally(update)),
  );
}
