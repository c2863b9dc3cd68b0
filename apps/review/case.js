// A patient's visits: each one's records in their slots, its problem list, and the report.
import { comparisonAddress } from './comparison.js';
import { enterPatient, particulars } from './patient.js';
import { problemList } from './problems.js';
import { address, ask, keep, onSaved, route, send } from './server.js';
import { editSettings } from './settings.js';
import { box, button, complain, element, fill, icon, paragraph, select, sentence, span } from './ui.js';

/** @typedef {{slot: string, title: string, analysed: boolean}} Slot */

/** @param {string} group a patient's key, or a folder's */
export const caseAddress = group => `${location.pathname}?${new URLSearchParams({ case: group })}`;

/** @param {HTMLElement} page @param {string} group */
export async function showCase(page, group) {
  const at = (/** @type {string} */ path, more = {}) => `/review/case${path}?${new URLSearchParams({ group, ...more })}`;
  const [title, visits, warnings] = [box('title'), element('main', {}), box('banner')];
  const [compare, full] = [element('a', { hidden: true }, 'Compare films'), element('input', { type: 'checkbox' })];
  let turn = 0;

  /** @param {any} image @param {Slot[]} slots */
  function mover(image, slots) {
    const choices = [['', 'Move to…'], ...slots.filter(each => each.slot !== image.slot).map(each => [each.slot, each.title])];
    const menu = select(choices, { ariaLabel: `Move ${image.file}` });
    menu.onchange = () =>
      ask('PUT', at('/slot', { file: image.file, slot: menu.value })).then(update, error => ((menu.value = ''), complain(error)));
    return menu;
  }

  /** @param {Slot} slot @param {any[]} images @param {Slot[]} slots */
  function place({ slot, title: name, analysed }, images, slots) {
    const shown = images.map(image => {
      const picture = element('img', { src: image.preview, alt: name, title: image.file });
      const state = analysed ? span(`chip ${image.checked ? 'saved' : 'new'}`, image.checked ? 'Checked' : 'To review') : '';
      return box('record', analysed ? element('a', { href: address(image) }, picture) : picture, box('line', state, mover(image, slots)));
    });
    const made = element('figure', {}, element('figcaption', {}, name), ...(shown.length ? shown : [box('lacking', 'Lacking')]));
    made.hidden = !shown.length && slot === 'frontal film';
    made.dataset.slot = slot;
    made.style.gridArea = slot.replace(' ', '-');
    return made;
  }

  /** @param {any} visit @param {Slot[]} slots */
  function visitSection(visit, slots) {
    const { number, date, folder, images } = visit;
    const picture = (/** @type {string} */ name, /** @type {string} */ text) =>
      button([icon('download'), text], async () => keep(await send('GET', at('/report', { picture: name, visit: number }))));
    const heading = element(
      'header',
      { className: 'line' },
      element('h2', {}, [`Visit ${number}`, date ?? folder ?? 'no date'].join(' · ')),
      picture('records', 'Sheet as a picture'),
      images.some((/** @type {any} */ each) => each.slot === 'lateral film') ? picture('tracing', 'Tracing as a picture') : '',
    );
    const places = slots.map(each => place(each, images.filter((/** @type {any} */ image) => image.slot === each.slot), slots));
    const files = images.map((/** @type {any} */ each) => each.file);
    const problems = problemList(visit, change => ask('PUT', at('/line'), { files, ...change }), update);
    return element('section', { ariaLabel: `Visit ${number}` }, heading, box('sheet', ...places), problems);
  }

  async function update() {
    const own = ++turn;
    page.ariaBusy = 'true';
    const [found, list] = await Promise.all([ask('GET', at('')), ask('GET', '/review/images')]).finally(() => (page.ariaBusy = null));
    if (own !== turn) return;
    const patient = list.patients[group];
    document.title = patient?.name ?? patient?.id ?? (group.slice(1) || list.studies);
    fill(title, [element('h1', {}, document.title), span('muted', patient ? particulars(patient).join(' · ') : 'No patient yet')]);
    enter.textContent = patient ? 'Edit patient' : 'Enter patient';
    warnings.textContent = found.warnings.join('\n');
    const films = found.visits.flatMap((/** @type {any} */ each) => each.images).filter((/** @type {any} */ each) => each.slot === 'lateral film');
    [compare.hidden, compare.href] = [!patient || films.length < 2, comparisonAddress(films.map((/** @type {any} */ each) => each.image))];
    const others = found.left_out.map((/** @type {any} */ image) =>
      box('record', element('img', { src: route(image, 'thumbnail'), alt: '' }), paragraph(`${image.file}: ${sentence(image.cause)}`), mover(image, found.slots)),
    );
    const left = others.length ? element('section', {}, element('h2', {}, 'Left out'), box('cards', ...others)) : '';
    visits.replaceChildren(...found.visits.map((/** @type {any} */ each) => visitSection(each, found.slots)), left);
  }

  const enter = button('Enter patient', async () => {
    const list = await ask('GET', '/review/images');
    const rows = list.images.filter((/** @type {any} */ row) => row.group === group);
    if (!(await enterPatient(rows, list))) return;
    const { images } = await ask('GET', '/review/images');
    location.replace(caseAddress(images.find((/** @type {any} */ row) => row.file === rows[0].file).group));
  });
  page.className = 'case';
  page.replaceChildren(
    element(
      'header',
      { className: 'bar' },
      button([icon('back'), 'All images'], () => location.assign(location.pathname)),
      title,
      box('group', enter, compare, button('Report settings', async () => (await editSettings()) && update())),
      box(
        'group',
        element('label', { className: 'inline' }, full, 'With the long tables'),
        button([icon('download'), 'Case report'], async () => keep(await send('GET', at('/report', { full: full.checked }))), { className: 'primary' }),
      ),
    ),
    warnings,
    visits,
  );
  visits.append(box('empty', element('progress', {}), 'The models are looking at the images.'));
  onSaved(() => update().catch(complain));
  await update().catch(error => visits.replaceChildren(box('empty', sentence(error.message))));
}
