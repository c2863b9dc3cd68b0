// The work on one image: its edits, undo and redo, and saving. An edit is never changed, only replaced.
import { address, ask, keep, route, send, ServerError, tellSaved } from './server.js';
import { choose, element, paragraph, tell } from './ui.js';

/** @typedef {Record<string, any>} Edit The fields of the server's class of that name. */

export class Session extends EventTarget {
  /** @param {any} opened the server's answer */
  constructor(opened) {
    super();
    this.place = { task: opened.task, image: opened.image };
    this.revision = opened.revision;
    /** Its patient and date, which are no part of an edit. @type {Record<string, any>} */
    this.about = opened.about;
    /** @type {?string} */
    this.savedAt = opened.saved;
    /** @type {Edit} */
    this.edit = this.kept = opened.edit;
    /** @type {Edit[]} */
    this.past = [];
    /** @type {Edit[]} */
    this.future = [];
    /** @type {unknown} */
    this.gesture = undefined;
    this.saving = Promise.resolve(true);
    addEventListener('beforeunload', event => this.unsaved && event.preventDefault());
  }

  get unsaved() {
    return this.edit !== this.kept;
  }

  /** Call a listener now, and after each change. @param {() => void} listener */
  follow(listener) {
    this.addEventListener('change', listener);
    listener();
  }

  /** @param {Edit} edit */
  show(edit) {
    this.edit = edit;
    this.dispatchEvent(new Event('change'));
  }

  /** @param {Edit} fields @param {unknown} [gesture] changes in a row that share one are undone together */
  change(fields, gesture) {
    if (gesture === undefined || gesture !== this.gesture) this.past.push(this.edit);
    [this.gesture, this.future] = [gesture, []];
    this.show({ ...this.edit, ...((fields.landmarks || fields.mask) && { corrected: true }), ...fields });
  }

  /** @param {Edit} facts @param {unknown} [gesture] */
  describe(facts, gesture) {
    this.change({ facts: { ...this.edit.facts, ...facts } }, gesture);
  }

  /** @param {Record<string, any>} about */
  tellAbout(about) {
    this.about = about;
    this.show(this.edit);
  }

  /** @param {Edit[]} from @param {Edit[]} to */
  step(from, to) {
    const edit = from.pop();
    if (!edit) return;
    to.push(this.edit);
    this.gesture = undefined;
    this.show(edit);
  }

  undo = () => this.step(this.past, this.future);
  redo = () => this.step(this.future, this.past);

  /** One at a time, so that each knows the revision that the last one made. Gives whether it succeeded. */
  save = () => (this.saving = this.saving.then(() => this.store(this.revision)));

  /** @param {number} revision @returns {Promise<boolean>} */
  async store(revision) {
    const edit = this.edit;
    this.gesture = undefined;
    try {
      const answer = await ask('PUT', route(this.place, 'label', { revision }), edit);
      [this.revision, this.savedAt, this.kept] = [answer.revision, answer.saved, edit];
      tellSaved();
      this.place.image = answer.image; // It may have been renamed meanwhile.
      history.replaceState(null, '', address(this.place));
      tell('');
      this.show(this.edit);
      return true;
    } catch (error) {
      if (error instanceof ServerError && error.revision !== undefined) {
        const text = 'Another tab or viewer saved this image after you opened it. Your changes are not saved yet.';
        const choices = ['Show theirs', 'Replace it with mine'];
        const choice = await choose('Saved elsewhere', [paragraph(text)], choices);
        if (choice === choices[1]) return this.store(error.revision);
        if (choice && (await this.load().catch(() => false))) return false;
      }
      tell(`Not saved: ${/** @type {Error} */ (error).message}. Your changes are still here.`, true);
      return false;
    }
  }

  async load() {
    const opened = await ask('POST', route(this.place, 'open'));
    [this.revision, this.savedAt] = [opened.revision, opened.saved];
    this.change(opened.edit);
    this.show((this.kept = this.edit));
    tell('This is what the other saved. Undo brings your version back.');
    return true;
  }

  /** Take another version's marks, and keep the scale. @param {Edit} edit */
  takeMarks(edit) {
    const { jaw, mirrored, view, dentition } = edit.facts;
    this.change({ ...edit, facts: { ...this.edit.facts, jaw, mirrored, view, dentition } });
  }

  /**
   * Take the model's result again. Meanwhile a dialog stands before the image, since an edit would be overwritten.
   * @param {object} [told]
   */
  async startOver(told) {
    const { mirrored } = this.edit.facts;
    const progress = element('progress', {});
    const cancelled = choose('The model is working', [progress], []);
    const answer = ask('POST', route(this.place, 'proposal', { ...(this.edit.mask.length && { mirrored }), ...told }));
    const fresh = await Promise.race([answer, cancelled]).finally(() => progress.closest('dialog')?.close());
    if (fresh) this.takeMarks(fresh);
  }

  /** @param {string} format */
  async download(format) {
    await keep(await send('POST', route(this.place, 'export', { format }), { ...this.edit, notation: localStorage.notation }));
  }

  /** Gives whether the person, asked if need be, lets the page go. */
  async mayLeave() {
    if (!this.unsaved) return true;
    const text = paragraph('This image has changes that are not saved.');
    const choice = await choose('Save your changes?', [text], ['Save', 'Discard'], 'Stay');
    if (choice === 'Discard') this.kept = this.edit;
    return choice === 'Save' ? this.save() : Boolean(choice);
  }
}
