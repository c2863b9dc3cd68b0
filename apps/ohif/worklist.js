// An archive's worklist. Whatever the server sends is shown as text, never as markup.
import { ask, element, sentence } from './page.js';

const $ = selector => document.querySelector(selector);
const client = (localStorage.client ??= String(Math.random()));
const MOST_ROWS = 200;
let list = { images: [], rejected: [], landmarks: {} };
const drawn = new Map();

// Redrawing only what changed keeps the focus, and an open menu open.
function fill(selector, children) {
  const markup = children.map(child => child.outerHTML).join('');
  if (drawn.get(selector) !== markup) $(selector).replaceChildren(...children);
  drawn.set(selector, markup);
}

function action(work) {
  return async ({ target }) => {
    target.disabled = true;
    $('#message').textContent = 'Working…';
    try {
      $('#message').textContent = (await work(target)) ?? '';
    } catch (error) {
      $('#message').textContent = sentence(error.message);
    }
    target.disabled = false;
    await update();
  };
}

async function runAndOpen(image, study) {
  const outcomes = await ask('POST', `/drafts?${new URLSearchParams({ study })}`);
  const outcome = outcomes.find(each => each.image === image) ?? { cause: 'the archive no longer has it' };
  if (outcome.cause) return `Skipped: ${outcome.cause}.`;
  location.assign(outcome.viewer);
}

const patient = row => row.PatientName.replaceAll('^', ' ').trim();

// What a row shows, and so all that a search looks at. The status comes with its notes.
function texts(row) {
  const status = row.cause ? `${row.status}: ${row.cause}` : row.status;
  const state = [[row.notes.length ? `${status}, but:` : status, ...row.notes], [row.uncertainty?.toFixed(2) ?? '']];
  const date = row.StudyDate.replace(/(\d{4})(\d\d)(\d\d)/, '$1-$2-$3');
  return [[patient(row)], [row.PatientID], [date], [row.view], ...state];
}

function note(text) {
  const link = text.includes('landmark') ? element('a', { href: '#names' }, 'Accepted names') : '';
  return element('p', { className: 'note' }, text, link);
}

function cells(row) {
  const shown = texts(row).map(([text, ...notes]) => [text, ...notes.map(note)]);
  const link = (name, more) => `/review/${name}?${new URLSearchParams({ image: row.image, ...more })}`;
  const thumbnail = element('img', { loading: 'lazy', alt: '', src: link('thumbnail', { version: row.image }) });
  const onclick = action(() => runAndOpen(row.image, row.StudyInstanceUID));
  const run = element('button', { onclick, value: row.image, disabled: row.status === 'labelled' }, 'Run the model');
  const open = element('a', { href: row.viewer }, 'Open');
  if (row.status === 'new') open.onclick = event => (event.preventDefault(), onclick(event));
  const report = row.status === 'skipped' ? '' : element('a', { href: link('report'), target: '_blank' }, 'Report');
  return [[thumbnail], ...shown, [run, open, report]];
}

function draw() {
  const titles = ['', 'Patient', 'ID', 'Date', 'View', 'Status', 'Uncertainty', ''];
  fill('thead', [element('tr', {}, ...titles.map(title => element('th', {}, title)))]);
  const wanted = $('#search').value.trim().toLowerCase();
  const rows = list.images.filter(row => texts(row).flat().join(' ').toLowerCase().includes(wanted));
  const line = row => element('tr', {}, ...cells(row).map(cell => element('td', {}, ...cell)));
  fill('tbody', rows.slice(0, MOST_ROWS).map(line));
  const labelled = list.images.filter(row => row.status === 'labelled').length;
  const more = rows.length > MOST_ROWS ? ` The first ${MOST_ROWS} are shown; search for others.` : '';
  const noted = list.images.filter(row => row.notes.length).length;
  const unused = noted ? `, ${noted} with work that is not used` : '';
  $('#count').textContent = `${list.images.length} images, ${labelled} labelled${unused}.${more}`;
  const name = ([id, text]) => element('li', {}, element('b', {}, id), text === id ? '' : ` ${text}`);
  fill('#names', Object.entries(list.landmarks).map(name));
  $('details').hidden = list.task !== 'ceph';
}

function faults() {
  const whose = study => list.images.filter(row => row.StudyInstanceUID === study).map(patient)[0] ?? study;
  return [
    list.fault && `${sentence(list.fault)} Until it is back, saving in OHIF fails: keep open any tab with edits.`,
    !list.ohif && 'OHIF is not installed. Run: monai-dental install-ohif',
    ...list.rejected.map(({ study, cause }) => `The correction for ${whose(study)} is not used: ${cause}.`),
  ].filter(Boolean);
}

async function update() {
  let versions;
  try {
    [list, versions] = await Promise.all([ask('GET', '/worklist'), ask('GET', '/versions')]);
  } catch (error) {
    $('#faults').textContent = sentence(error.message);
    return;
  }
  if (!list.archive) return location.replace('/');
  $('#faults').textContent = faults().join('\n');
  draw();

  const names = versions.trained.map(each => [each.version, `${each.metric} ${each.before} → ${each.after}`]);
  const choices = [[0, 'as given'], ...names];
  fill('#versions', choices.map(([value, name]) => element('option', { value }, `Version ${value}: ${name}`)));
  $('#versions').value = versions.serving;
  const running = list.training?.status === 'RUNNING';
  const progress = running && `Training: epoch ${list.training.epoch} of ${list.training.total_epochs}.`;
  $('#training').textContent = progress || (list.training?.details.at(-1) ?? '');
  [$('#train').hidden, $('#cancel').hidden] = [running, !running];
}

$('#next').onclick = action(async () => {
  list = await ask('POST', '/worklist');
  const { id } = await ask('POST', '/activelearning/uncertainty', { client_id: client });
  const row = list.images.find(each => each.image === id);
  return row ? runAndOpen(id, row.StudyInstanceUID) : 'Every image is labelled, or open with someone else.';
});
$('#refresh').onclick = action(async () => void (await ask('POST', '/worklist')));
$('#train').onclick = action(async () => void (await ask('POST', `/train/${list.task}`, {})));
$('#cancel').onclick = action(async () => void (await ask('DELETE', '/train/')));
$('#versions').onchange = action(async ({ value }) => void (await ask('POST', `/versions/${value}`)));
$('#search').oninput = draw;
$('tbody').onclick = ({ target }) => void ($('details').open ||= target.hash === '#names');
$('details').open = location.hash === '#names';
for (;;) {
  await update();
  await new Promise(resolve => setTimeout(resolve, 3000));
}
