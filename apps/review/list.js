// The list: every image by patient and visit, with its state.
import { addFiles, dropped, picked } from './adding.js';
import { caseAddress } from './case.js';
import { comparisonAddress } from './comparison.js';
import { enterPatient, fold, folderOf, groupOf, particulars, visitsOf } from './patient.js';
import { address, ask, mostUncertain, route } from './server.js';
import { Training } from './training.js';
import { box, button, counted, element, fill, icon, NOUNS, paragraph, select, sentence, span, tell } from './ui.js';

/**
 * @typedef {object} Row
 * @property {string} task @property {string} image @property {string} file @property {string} version
 * @property {keyof STATES} state @property {?string} cause @property {?number} uncertainty @property {string} view
 * @property {?string} patient their key @property {string} group their key, or else its folder's @property {?string} date
 * @property {string[]} copies other files with its pixels @property {string[]} rivals other patients who claim it
 */
/** @typedef {import('./patient.js').Patient} Patient */
/** @typedef {{title: string, patient?: Patient, rows: Row[]}} Group */

const STATES = { waiting: 'Waiting', new: 'To review', saved: 'Saved', shown: 'Shown only', refused: 'Refused', unreadable: 'Unreadable' };
const [BATCH, MOST_COMPARED] = [60, 40];
const order = new Intl.Collator(undefined, { numeric: true }).compare;

/** Those without a patient come first, since they wait for one. @param {Row[]} rows @param {Record<string, Patient>} patients */
function byPatient(rows, patients) {
  /** @type {Group[]} */
  const groups = [...Map.groupBy(rows, groupOf)].map(([key, each]) => {
    const patient = patients[key];
    return { title: patient ? (patient.name ?? 'No name') : key.slice(1), patient, rows: each };
  });
  return groups.sort((a, b) => Number(Boolean(a.patient)) - Number(Boolean(b.patient)) || order(a.title, b.title));
}

/** @param {Row} row */
function card(row) {
  const readable = row.state !== 'unreadable';
  const src = route(row, 'thumbnail', { version: row.version });
  const doubt = row.state === 'new' && row.uncertainty !== null;
  const amount = row.task === 'ceph' ? `±${row.uncertainty?.toFixed(1)} mm` : `doubt ${row.uncertainty?.toFixed(2)}`;
  return element(
    readable ? 'a' : 'div',
    { className: `card ${row.state}`, ...(readable && { href: address(row) }) },
    box('thumbnail', readable ? element('img', { loading: 'lazy', alt: '', src }) : 'No picture'),
    box('what', row.view),
    element('div', { className: 'file', title: row.file }, row.file.slice(row.file.lastIndexOf('/') + 1)),
    box(
      'state',
      span(`chip ${row.state}`, STATES[row.state]),
      doubt ? element('span', { title: 'The model’s uncertainty: the higher, the more it needs a look' }, amount) : '',
    ),
    row.cause ? paragraph(sentence(row.cause)) : '',
    row.rivals.length ? element('p', { className: 'rival' }, `Also claimed by ${row.rivals.join('; ')}.`) : '',
    row.copies.length ? paragraph(`The same image as ${row.copies.join(', ')}.`) : '',
    row.state === 'refused' ? span('link', 'Open anyway') : '',
  );
}

/**
 * @param {Group} group @param {number} most how many of its images to draw
 * @param {(rows: Row[], name: string) => HTMLElement} tick makes a box that selects some images
 * @param {(row: Row) => Promise<void>} enter asks for the patient of an image's whole group
 */
function patientSection({ title, patient, rows }, most, tick, enter) {
  const visitOf = visitsOf(rows);
  const isUndated = (/** @type {Row} */ row) => Number(visitOf(row).startsWith('/'));
  const dated = rows.toSorted((a, b) => isUndated(a) - isUndated(b) || order(visitOf(a), visitOf(b)) || order(a.task, b.task));
  const films = dated.filter(row => patient && row.task === 'ceph' && row.view !== 'Image' && !row.cause && row.state !== 'shown');
  const whole = Map.groupBy(dated, visitOf);
  const visits = [...Map.groupBy(dated.slice(0, most), visitOf)].map(([key, each]) => {
    const name = !isUndated(each[0]) ? key : ['No date', folderOf(each[0])].filter(Boolean).join(' · ');
    const cards = each.map(row => box('slot', card(row), tick([row], row.file)));
    return box('visit', box('line', tick(whole.get(key) ?? [], name), element('h3', {}, name)), box('cards', ...cards));
  });
  const href = comparisonAddress(films.slice(0, MOST_COMPARED).map(row => row.image));
  const about = patient ? particulars(patient) : [title && 'no patient yet'];
  const heading = element(
    'header',
    {},
    element('h2', {}, title || 'No patient yet'),
    span('muted', [...about, counted(rows.length, 'image')].filter(Boolean).join(' · ')),
    button(patient ? 'Edit patient' : 'Enter patient', () => enter(rows[0]), { className: patient ? '' : 'warning', value: groupOf(rows[0]) }),
    element('a', { href: caseAddress(groupOf(rows[0])) }, 'Open the case'),
    films.length > 1 ? element('a', { href }, 'Compare films') : '',
  );
  return element('section', { className: 'patient' }, heading, box('visits', ...visits));
}

/** @param {HTMLElement} page */
export async function showList(page) {
  /**
   * @type {{studies: string, images: Row[], patients: Record<string, Patient>, training: Record<string, any>,
   *   fewest_labels: number, fault: ?string, damage: string[]}}
   */
  let list = await ask('GET', '/review/images');
  const tasks = Object.keys(list.training);
  const left = JSON.parse(sessionStorage.list ?? '{}');
  let most = left.most ?? BATCH;

  const anew = () => ((most = BATCH), draw());
  const search = element('input', { type: 'search', ariaLabel: 'Search', value: left.search ?? '', oninput: anew });
  search.placeholder = 'Search patient, date or file';
  const kinds = [['', 'Films and photos'], ...tasks.map(task => [task, `Only ${NOUNS[task]}s`])];
  const kind = select(kinds, { ariaLabel: 'Kind', hidden: tasks.length < 2, value: left.kind ?? '', onchange: anew });
  const states = [['', 'Any state'], ...Object.entries(STATES)];
  const state = select(states, { ariaLabel: 'State', value: left.state ?? '', onchange: anew });
  const [picker, folderPicker] = [false, true].map(webkitdirectory => {
    const input = element('input', { type: 'file', multiple: true, hidden: true, webkitdirectory });
    input.onchange = () => add(picked([...input.files]));
    return input;
  });
  /** @type {Set<string>} */
  const selected = new Set();
  const [chosen, selection] = [span(''), box('selection')];
  selection.append(
    chosen,
    button('Put into a visit', () => enter(list.images.filter(row => selected.has(row.file))), { className: 'primary' }),
    button('Select none', () => (selected.clear(), draw())),
  );
  const [count, fault, patients] = [span('muted'), box('banner fault'), element('main', { id: 'patients' })];
  const more = button('Show more', () => ((most += BATCH), draw()), { id: 'more' });
  const training = new Training(update);
  const next = button('Next most uncertain', openNext, { className: 'primary' });

  async function openNext() {
    const place = await mostUncertain(kind.value ? [kind.value] : tasks);
    if (place) location.assign(address(place));
    else tell('Nothing is left: every image is saved, refused, or open with someone else.');
  }

  /** @param {import('./adding.js').Added[]} files */
  async function add(files) {
    await addFiles(files);
    picker.value = folderPicker.value = search.value = kind.value = state.value = '';
    await update();
  }

  /** @param {Row[]} rows */
  async function enter(rows) {
    if (await enterPatient(rows, list)) selected.clear();
    await update();
  }

  /** @param {Row[]} rows @param {string} name */
  function tick(rows, name) {
    const defaultChecked = rows.every(row => selected.has(row.file));
    const input = element('input', { type: 'checkbox', defaultChecked, ariaLabel: `Select ${name}`, value: rows.length });
    input.onchange = () => {
      for (const row of rows) selected[input.checked ? 'add' : 'delete'](row.file);
      draw();
    };
    return input;
  }

  function draw() {
    const words = fold(search.value).split(/\s+/).filter(Boolean);
    const texts = (/** @type {Row} */ row) => {
      const { name, id } = list.patients[row.patient ?? ''] ?? {};
      return [name, id, row.date, row.file, row.view, STATES[row.state]];
    };
    const rows = list.images
      .filter(row => [row.task, ''].includes(kind.value) && [row.state, ''].includes(state.value))
      .filter(row => words.every(word => fold(texts(row).join(' ')).includes(word)));
    let room = most;
    const enterGroup = (/** @type {Row} */ first) => enter(list.images.filter(row => groupOf(row) === groupOf(first)));
    const groups = byPatient(rows, list.patients).flatMap(group => {
      const drawn = room > 0 ? [patientSection(group, room, tick, enterGroup)] : [];
      room -= group.rows.length;
      return drawn;
    });
    const empty = box(
      'empty',
      element('h2', {}, 'No images yet'),
      paragraph('Drop a patient’s folder of films and photos on this page.'),
      paragraph('JPEG, PNG, TIFF, HEIC and DICOM all work. Each subfolder becomes a visit.'),
      button('Choose files', () => picker.click(), { className: 'primary' }),
    );
    fill(patients, groups.length ? groups : [list.images.length ? box('empty', 'No image matches.') : empty]);
    more.hidden = room >= 0;
    next.disabled = !list.images.length;
    const among = (/** @type {string} */ name) => list.images.filter(row => row.state === name).length;
    const waiting = among('waiting') ? `${among('waiting')} waiting for the model` : '';
    const parts = [counted(list.images.length, 'image'), `${among('saved')} saved`, waiting];
    count.textContent = parts.filter(Boolean).join(' · ');
    fault.textContent = [list.fault && sentence(list.fault), ...list.damage.slice(0, 5)].filter(Boolean).join('\n');
    [selection.hidden, chosen.textContent] = [!selected.size, `${counted(selected.size, 'image')} selected`];
    training.show(list);
  }

  async function update() {
    try {
      list = await ask('GET', '/review/images');
    } catch (error) {
      list.fault = /** @type {Error} */ (error).message;
    }
    draw();
  }

  document.title = `${list.studies} · review`;
  page.className = 'list';
  page.replaceChildren(
    element(
      'header',
      { className: 'bar' },
      box('title', element('h1', {}, list.studies), count),
      box('group', search, kind, state),
      box(
        'group',
        button([icon('plus'), 'Add images'], () => picker.click()),
        button([icon('plus'), 'Add folder'], () => folderPicker.click()),
        picker,
        folderPicker,
        training.button,
        next,
      ),
    ),
    fault,
    patients,
    more,
    selection,
  );
  draw();
  scrollTo(0, left.top ?? 0);
  new IntersectionObserver(([seen]) => seen.isIntersecting && more.click(), { rootMargin: '400px' }).observe(more);
  addEventListener('pagehide', () => {
    const chosen = { search: search.value, kind: kind.value, state: state.value };
    sessionStorage.list = JSON.stringify({ ...chosen, most, top: scrollY });
  });
  addEventListener('dragover', ({ dataTransfer }) => {
    page.classList.toggle('dropping', dataTransfer?.types.includes('Files'));
  });
  addEventListener('dragleave', ({ relatedTarget }) => relatedTarget || page.classList.remove('dropping'));
  patients.ondragstart = (/** @type {Event} */ event) => event.preventDefault(); // A thumbnail would be added as a file.
  addEventListener('drop', async ({ dataTransfer }) => {
    page.classList.remove('dropping');
    const files = [...(dataTransfer?.files ?? [])];
    const entries = [...(dataTransfer?.items ?? [])].map(item => item.webkitGetAsEntry());
    if (files.length) await add(entries.some(entry => entry?.isDirectory) ? await dropped(entries) : picked(files));
  });

  // Where listing is slow, it takes at most a tenth of the time.
  for (let wait = 1000; ;) {
    await new Promise(resolve => setTimeout(resolve, wait));
    const began = performance.now();
    if (!document.hidden) await update();
    wait = Math.max(2000, 10 * (performance.now() - began));
  }
}
