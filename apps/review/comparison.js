// Two films of a patient: their tracings on each other, and what changed.
import { ask, keep, send } from './server.js';
import { box, button, element, field, figure, fill, icon, paragraph, select, sentence, UNITS } from './ui.js';

/** The page that compares a patient's first film with the last. @param {string[]} films their ids, oldest first */
export const comparisonAddress = films =>
  `${location.pathname}?${new URLSearchParams(films.map(film => ['compare', film]))}`;

/** @param {any} change */
function row({ id, name, before, after, change, unit, interval95, within_error: within }) {
  const amount = `${figure(change, unit, '+')}${UNITS[unit]}`;
  const made = element(
    'tr',
    {},
    element('th', { scope: 'row' }, name),
    ...[before, after].map(value => element('td', {}, figure(value, unit))),
    element('td', { className: within ? 'change muted' : 'change beyond' }, within ? `(${amount})` : amount),
    element('td', { className: 'muted' }, interval95.map((/** @type {number} */ end) => figure(end, unit)).join(' to ')),
  );
  made.dataset.id = id;
  return made;
}

/** @param {any[]} changes */
function table(changes) {
  const bodies = [...Map.groupBy(changes, each => each.group)].map(([group, each]) => {
    const heads = [sentence(group).slice(0, -1), 'Before', 'After', 'Change', '95 % interval'];
    const heading = element('tr', { className: 'heading' }, ...heads.map(text => element('th', {}, text)));
    return element('tbody', {}, heading, ...each.map(row));
  });
  const key = element('caption', {}, 'A change in brackets is within the measuring error.');
  return element('table', { id: 'changes' }, key, ...bodies);
}

/** @param {HTMLElement} page @param {string[]} films */
export async function showComparison(page, films) {
  /** @type {{images: import('./list.js').Row[], patients: Record<string, import('./patient.js').Patient>}} */
  const { images: rows, patients } = await ask('GET', '/review/images');
  const about = (/** @type {string} */ film) => rows.find(row => row.task === 'ceph' && row.image === film);
  const choices = films.map(film => [film, [about(film)?.date, about(film)?.file ?? film].filter(Boolean).join(' · ')]);
  const [before, after] = [films[0], films.at(-1)].map(value => select(choices, { value, onchange: update }));
  const [picture, figures] = [element('main', {}), element('aside', {})];
  const address = (/** @type {string} */ format) =>
    `/ceph/review/comparison?${new URLSearchParams({ before: before.value, after: after.value, format })}`;

  async function update() {
    const asked = address('json');
    fill(picture, [box('empty', element('progress', {}))]);
    fill(figures, []);
    try {
      const { changes, warnings } = await ask('GET', asked);
      if (asked !== address('json')) return;
      fill(figures, [box('warnings', ...warnings.map((/** @type {string} */ text) => paragraph(text))), table(changes)]);
      const image = element('img', { src: `${address('png')}&${Date.now()}`, alt: 'The two tracings, superimposed' });
      await image.decode();
      if (asked === address('json')) fill(picture, [image]);
    } catch (error) {
      if (asked === address('json')) fill(picture, [box('empty', sentence(/** @type {Error} */ (error).message))]);
    }
  }

  const save = (/** @type {string} */ format) =>
    button([icon('download'), format.toUpperCase()], async () => keep(await send('GET', address(format))), {
      ariaLabel: `Download ${format.toUpperCase()}`,
    });
  document.title = patients[about(films[0])?.patient ?? '']?.name ?? 'Comparison';
  page.className = 'comparison';
  page.replaceChildren(
    element(
      'header',
      { className: 'bar' },
      button([icon('back'), 'All images'], () => location.assign(location.pathname)),
      box('title', element('h1', {}, document.title)),
      box('group', field('Before', before), field('After', after)),
      box('group', save('pdf'), save('png'), save('json')),
    ),
    picture,
    figures,
  );
  await update();
}
