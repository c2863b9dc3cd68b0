// An image's saved versions: listing them, looking at one, and making it the current one again.
import { ask, route } from './server.js';
import { button, choose, element, paragraph, span, tell } from './ui.js';

/** @type {Record<string, string>} */
const SOURCES = { page: 'This page', viewer: 'Slicer or OHIF', file: 'An edited result', disputed: 'An edited result, not used' };

/** @param {import('./session.js').Session} session */
export async function showVersions(session) {
  /** @type {{time: string, source: ?string, current: boolean, statuses: Record<string, number>}[]} */
  const versions = await ask('GET', route(session.place, 'versions'));
  const when = (/** @type {string} */ time) => new Date(time).toLocaleString();

  /** @param {string} time */
  async function view(time) {
    const edit = await ask('GET', route(session.place, 'version', { time }));
    table.closest('dialog')?.close();
    session.takeMarks(edit);
    tell(`This is the version of ${when(time)}. Save restores it, and Undo goes back.`);
  }

  const line = (/** @type {string} */ tag, /** @type {(Node | string)[]} */ cells) =>
    element('tr', {}, ...cells.map(cell => element(tag, {}, cell)));
  const rows = versions.toReversed().map(({ time, source, current, statuses }) =>
    line('td', [
      when(time),
      SOURCES[source ?? ''] ?? '',
      `${statuses.changed ?? 0} changed, ${statuses.confirmed ?? 0} confirmed`,
      button('View', () => view(time)),
      current ? span('chip saved', 'Current') : button('Restore', () => view(time).then(session.save)),
    ]),
  );
  const table = element('table', { className: 'versions' }, line('th', ['Saved', 'From', 'Marks', '', '']), ...rows);
  choose('Saved versions', [versions.length ? table : paragraph('This image has not been saved yet.')], [], 'Close');
}
