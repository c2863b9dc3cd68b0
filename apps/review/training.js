// Training on the saved corrections: its progress, its figures, and the model's versions.
import { ask } from './server.js';
import { box, button, choose, counted, element, fill, NOUNS, paragraph, sentence, span } from './ui.js';

/** @type {Record<string, string>} */
const METRICS = { ceph: 'Mean error in mm; lower is better', teeth: 'Overlap (mIoU); higher is better' };

export class Training {
  /** @param {() => Promise<void>} update asks the server again, which leads to `show` */
  constructor(update) {
    this.update = update;
    this.content = box('training');
    this.fault = box('banner fault');
    const about = paragraph(
      'A new model learns from your saved corrections. It is used only if it does better on some that it never saw.',
    );
    this.button = button('Training', () => void choose('Training', [about, this.fault, this.content], [], 'Close'));
  }

  /** @param {string} method @param {string} path */
  async order(method, path) {
    this.fault.textContent = '';
    await ask(method, path, method === 'POST' ? {} : undefined).catch(error => {
      this.fault.textContent = sentence(error.message);
    });
    await this.update();
  }

  /** @param {{images: import('./list.js').Row[], training: Record<string, any>, fewest_labels: number}} list */
  show({ images, training, fewest_labels: fewest }) {
    const running = Object.values(training).find(({ job }) => job?.status === 'RUNNING')?.job;
    this.button.textContent = running ? `Training: ${running.epoch} of ${running.total_epochs}` : 'Training';
    const parts = Object.entries(training).map(([task, state]) => {
      const saved = images.filter(row => row.task === task && row.state === 'saved').length;
      const title = `The ${NOUNS[task]} model`;
      const status = this.status(task, state.job, saved, fewest);
      return element('section', { ariaLabel: title }, element('h3', {}, title), ...status, this.versions(task, state));
    });
    fill(this.content, parts);
  }

  /** @param {string} task @param {any} job @param {number} saved @param {number} fewest */
  status(task, job, saved, fewest) {
    if (job?.status === 'RUNNING') {
      const progress = element('progress', { max: job.total_epochs, ...(job.epoch && { value: job.epoch }) });
      const text = job.epoch ? `Epoch ${job.epoch} of ${job.total_epochs}` : 'Starting';
      return [
        box(
          'line',
          progress,
          span('', text),
          button('Stop', () => this.order('DELETE', `/${task}/train/`)),
        ),
      ];
    }
    const text = `${counted(saved, `saved ${NOUNS[task]}`)}${saved < fewest ? `; training needs ${fewest}` : ''}.`;
    const train = button('Train', () => this.order('POST', `/${task}/train/`), { disabled: saved < fewest });
    return [box('line', span('', text), train), job ? paragraph(job.details.at(-1)) : ''];
  }

  /** @param {string} task @param {{serving: number, trained: any[]}} state */
  versions(task, { serving, trained }) {
    const line = (/** @type {string} */ tag, /** @type {any[]} */ cells) =>
      element('tr', {}, ...cells.map(cell => element(tag, {}, cell)));
    const rows = [{ version: 0 }, ...trained].map(({ version, before, after, trained_on: used, held_out: held }) =>
      line('td', [
        version ? `Version ${version}` : 'As given',
        version ? `${used} + ${held} held out` : '',
        ...[before, after].map(value => value?.toFixed(task === 'ceph' ? 2 : 3) ?? ''),
        version === serving
          ? span('chip saved', 'In use')
          : button('Use', () => this.order('POST', `/${task}/versions/${version}`), { value: version }),
      ]),
    );
    const head = line('th', ['Version', 'Images', 'Before', 'After', '']);
    return element('table', { hidden: !trained.length }, element('caption', {}, METRICS[task]), head, ...rows);
  }
}
