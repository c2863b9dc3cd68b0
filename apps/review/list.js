// The list: every image by patient and date, with its state.
import { comparisonAddress } from './comparison.js';
import { address, ask, mostUncertain, route } from './server.js';
import { Training } from './training.js';
import { box, button, counted, element, fill, icon, NOUNS, paragraph, select, sentence, span, tell } from './ui.js';

/**
 * @typedef {object} Row
 * @property {string} task @property {string} image @property {string} file @property {string} version
 * @property {keyof STATES} state @property {?string} cause @property {?number} uncertainty @property {string} view
 * @property {?string} name @property {?string} id @property {?string} date
 */
/** @typedef {{title: string, id: string, known: boolean, rows: Row[]}} Group */

const STATES = { waiting: 'Waiting', new: 'To review', saved: 'Saved', refused: 'Refused', unreadable: 'Unreadable' };
const [BATCH, MOST_COMPARED] = [60, 40];
const order = new Intl.Collator(undefined, { numeric: true }).compare;
const fold = (/** @type {string} */ text) => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();

/** An image without a patient goes by its subfolder, since clinics keep one for each. @param {Row[]} rows */
function byPatient(rows) {
  /** @type {Map<string, Set<string>>} */
  const ids = new Map();
  for (const { name, id } of rows) if (name && id) ids.set(fold(name), (ids.get(fold(name)) ?? new Set()).add(id));
  /** @type {Map<string, Group>} */
  const groups = new Map();
  for (const row of rows) {
    const title = row.name || (row.id ? '' : row.file.slice(0, Math.max(0, row.file.lastIndexOf('/'))));
    const namesakes = [...(ids.get(fold(title)) ?? [])];
    const id = row.id || (namesakes.length === 1 ? namesakes[0] : '');
    const key = `${fold(title)}\n${id}`;
    const group = groups.get(key) ?? { title, id, known: Boolean(title || id), rows: [] };
    groups.set(key, group).get(key)?.rows.push(row);
  }
  return [...groups.values()].sort((a, b) => Number(b.known) - Number(a.known) || order(a.title, b.title));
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
    row.state === 'refused' ? span('link', 'Open anyway') : '',
  );
}

/** @param {Group} group @param {number} most how many of its images to draw */
function patient({ title, id, known, rows }, most) {
  const dated = rows.toSorted((a, b) => order(a.date ?? 'z', b.date ?? 'z') || order(a.task, b.task));
  const films = dated.filter(row => row.task === 'ceph' && row.view !== 'Image' && !row.cause);
  const visits = [...Map.groupBy(dated.slice(0, most), row => row.date)].map(([date, each]) =>
    box('visit', element('h3', {}, date ?? 'No date'), box('cards', ...each.map(card))),
  );
  const href = comparisonAddress(films.slice(0, MOST_COMPARED).map(row => row.image));
  const heading = element(
    'header',
    {},
    element('h2', {}, title || (known ? 'No name' : 'No patient given')),
    span('muted', [id && `ID ${id}`, counted(rows.length, 'image')].filter(Boolean).join(' · ')),
    films.length > 1 ? element('a', { href }, 'Compare films') : '',
  );
  return element('section', { className: 'patient' }, heading, box('visits', ...visits));
}

/** The files that were dropped, with those in dropped folders. @param {any[]} entries @returns {Promise<File[]>} */
async function filesIn(entries) {
  const files = [];
  for (const entry of entries.filter(each => !each.name.startsWith('.'))) {
    if (entry.isFile) files.push(await new Promise((done, fail) => entry.file(done, fail)));
    const reader = entry.isDirectory && entry.createReader();
    for (let more; reader && (more = await new Promise((done, fail) => reader.readEntries(done, fail))).length;) {
      files.push(...(await filesIn(more)));
    }
  }
  return files;
}

/** @param {HTMLElement} page */
export async function showList(page) {
  /** @type {{studies: string, images: Row[], training: Record<string, any>, fewest_labels: number, fault: ?string}} */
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
  const picker = element('input', {
    type: 'file',
    multiple: true,
    hidden: true,
    onchange: () => add([...picker.files]),
  });
  const [count, fault, patients] = [span('muted'), box('banner fault'), element('main', { id: 'patients' })];
  const more = button('Show more', () => ((most += BATCH), draw()), { id: 'more' });
  const training = new Training(update);
  const next = button('Next most uncertain', openNext, { className: 'primary' });

  async function openNext() {
    const place = await mostUncertain(kind.value ? [kind.value] : tasks);
    if (place) location.assign(address(place));
    else tell('Nothing is left: every image is saved, refused, or open with someone else.');
  }

  /** @param {File[]} files */
  async function add(files) {
    /** @type {string[]} */
    const faults = [];
    for (const [index, file] of files.entries()) {
      tell(`Adding ${index + 1} of ${files.length}…`);
      const form = new FormData();
      form.append('file', file);
      await ask('PUT', '/review/images', form).catch(error => faults.push(`${file.name}: ${error.message}.`));
    }
    const added = `Added ${counted(files.length - faults.length, 'image')}.`;
    tell([added, ...faults.slice(0, 8).map(each => `Not added: ${each}`)].join('\n'), faults.length > 0);
    picker.value = search.value = kind.value = state.value = '';
    await update();
  }

  function draw() {
    const words = fold(search.value).split(/\s+/).filter(Boolean);
    const texts = (/** @type {Row} */ row) => [row.name, row.id, row.date, row.file, row.view, STATES[row.state]];
    const rows = list.images
      .filter(row => [row.task, ''].includes(kind.value) && [row.state, ''].includes(state.value))
      .filter(row => words.every(word => fold(texts(row).join(' ')).includes(word)));
    let room = most;
    const groups = byPatient(rows).flatMap(group => {
      const drawn = room > 0 ? [patient(group, room)] : [];
      room -= group.rows.length;
      return drawn;
    });
    const empty = box(
      'empty',
      element('h2', {}, 'No images yet'),
      paragraph('Drop lateral skull films and intraoral photos on this page, or copy them into the folder.'),
      paragraph('JPEG, PNG, TIFF, HEIC and DICOM all work. A subfolder for each patient groups them here.'),
      button('Choose files', () => picker.click(), { className: 'primary' }),
    );
    fill(patients, groups.length ? groups : [list.images.length ? box('empty', 'No image matches.') : empty]);
    more.hidden = room >= 0;
    next.disabled = !list.images.length;
    const among = (/** @type {string} */ name) => list.images.filter(row => row.state === name).length;
    const waiting = among('waiting') ? `${among('waiting')} waiting for the model` : '';
    const parts = [counted(list.images.length, 'image'), `${among('saved')} saved`, waiting];
    count.textContent = parts.filter(Boolean).join(' · ');
    fault.textContent = list.fault ? sentence(list.fault) : '';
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
        picker,
        training.button,
        next,
      ),
    ),
    fault,
    patients,
    more,
  );
  draw();
  scrollTo(0, left.top ?? 0);
  new IntersectionObserver(([seen]) => seen.isIntersecting && more.click(), { rootMargin: '400px' }).observe(more);
  addEventListener('pagehide', () => {
    const chosen = { search: search.value, kind: kind.value, state: state.value };
    sessionStorage.list = JSON.stringify({ ...chosen, most, top: scrollY });
    sessionStorage.names = JSON.stringify(
      byPatient(list.images)
        .map(group => group.title)
        .filter(Boolean),
    );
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
    if (files.length) await add(entries.some(entry => entry?.isDirectory) ? await filesIn(entries) : files);
  });

  // Where listing is slow, it takes at most a tenth of the time.
  for (let wait = 1000; ;) {
    await new Promise(resolve => setTimeout(resolve, wait));
    const began = performance.now();
    if (!document.hidden) await update();
    wait = Math.max(2000, 10 * (performance.now() - began));
  }
}
