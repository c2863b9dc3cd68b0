// Entering a patient once, and putting images into their visits.
import { ask } from './server.js';
import { box, choose, counted, element, field, paragraph, select, sentence, span } from './ui.js';

/** @typedef {{name?: string, id?: string, birth_date?: string, sex?: string}} Patient */
/** @typedef {import('./list.js').Row} Row */
/** @typedef {{images: Row[], patients: Record<string, Patient>}} List */

export const fold = (/** @type {string} */ text) => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
const words = (/** @type {string} */ name) => fold(name).split(/[\s,._]+/).filter(Boolean).sort();
export const folderOf = (/** @type {Row} */ { file }) => file.slice(0, Math.max(0, file.lastIndexOf('/')));

/** What tells a patient from a namesake. @param {Patient} patient */
export const particulars = ({ id, birth_date: born, sex }) => [id && `ID ${id}`, born && `born ${born}`, sex].filter(Boolean);
const described = (/** @type {Patient} */ patient) => [patient.name, ...particulars(patient)].filter(Boolean).join(', ');

/** @param {Row} row */
export const groupOf = row => row.group;
/** An image without/** And one without a date goes by its own folder. @param {Row} row */
const visitOf = row => row.date ?? `/${folderOf(row)}`;

/** As `visitOf`, but an undated image joins the one visit of its folder. @param {Row[]} rows of one patient */
export function visitsOf(rows) {
  const folders = Map.groupBy(rows.filter(row => row.date), folderOf);
  return (/** @type {Row} */ row) => {
    const dates = new Set(folders.get(folderOf(row))?.map(visitOf));
    return !row.date && dates.size === 1 ? [...dates][0] : visitOf(row);
  };
}

/** @param {string} max */
const day = max => element('input', { type: 'date', min: '1900-01-01', max });
const today = () => new Date(Date.now() - 60_000 * new Date().getTimezoneOffset()).toISOString().slice(0, 10);

/** The images of the one patient after whom the folder of these is named, if they lie in it too. @param {Row[]} rows @param {List} list */
function neighbours(rows, { images, patients }) {
  const top = (/** @type {Row} */ row) => folderOf(row).split('/')[0];
  if (rows.some(row => row.patient || top(row) !== top(rows[0]))) return [];
  const others = images.filter(row => row.patient && top(row) === top(rows[0]));
  const { name, id } = patients[others[0]?.patient ?? ''] ?? {};
  const named = words(top(rows[0])).some(word => words(`${name ?? ''} ${id ?? ''}`).includes(word) && !/^\d{1,4}$/.test(word));
  return named && others.every(row => row.patient === others[0].patient) ? others : [];
}

/**
 * Ask whose some images are, and when each visit was. Gives whether that was stored.
 * @param {Row[]} rows @param {List} list
 */
export async function enterPatient(rows, list) {
  const [{ patients }, beside] = [list, neighbours(rows, list)];
  const owners = [...new Set(rows.flatMap(row => row.patient ?? []))];
  const namesakes = Map.groupBy(Object.values(patients), described);
  const listed = Object.entries(patients).map(([key, each]) => {
    const telling = namesakes.get(described(each))?.[1] && list.images.find(row => row.patient === key)?.file;
    return [key, telling ? `${described(each)}, with ${telling}` : described(each)];
  });
  const choices = [['', 'A new patient'], ...listed.sort((a, b) => a[1].localeCompare(b[1]))];
  const who = select([...choices, ...(owners.length ? [['none', 'Nobody: undo what was entered here']] : [])], {});
  const text = () => element('input', { maxLength: 200, autocomplete: 'off' });
  const sexes = [['', 'Not given'], ['female', 'Female'], ['male', 'Male']];
  /** @type {Record<string, HTMLInputElement | HTMLSelectElement>} */
  const inputs = { name: text(), id: text(), birth_date: day(today()), sex: select(sexes, {}) };
  const fields = box(
    'fields',
    field('Name', inputs.name),
    box('triple', field('ID', inputs.id), field('Born', inputs.birth_date), field('Sex', inputs.sex)),
  );
  const visits = [...Map.groupBy(rows, visitsOf(rows)).values()].map(each => each.toSorted((a, b) => Number(!a.date) - Number(!b.date))).map(each => ({ rows: each, date: day(today()) }));
  const dates = visits.map(({ rows: [first, ...others], date }) => {
    const near = new Set([...beside, ...rows].filter(row => row.date && folderOf(row) === folderOf(first)).map(row => row.date));
    date.value = first.date ?? (near.size === 1 ? [...near][0] : null) ?? '';
    return field(`Date of ${folderOf(first) || 'the visit'} (${counted(1 + others.length, 'image')})`, date);
  });
  const [fault, moved] = [box('banner fault'), span('doubtful')];
  const shared = span('muted', 'A change here counts for all this patient’s images. For somebody else, choose another patient above.');

  function check() {
    const named = who.value === 'none' || inputs.name.value.trim() || inputs.id.value.trim();
    inputs.name.setCustomValidity(named ? '' : 'Give a name or an ID.');
    for (const { date } of visits) date.min = (inputs.birth_date.validity.valid && inputs.birth_date.value) || '1900-01-01';
  }
  function show() {
    /** @type {Record<string, string | undefined>} */
    const known = patients[who.value] ?? {};
    for (const [key, input] of Object.entries(inputs)) [input.value, input.disabled] = [known[key] ?? '', who.value === 'none'];
    const losing = owners.filter(key => key !== who.value).map(key => described(patients[key]));
    moved.textContent = losing.length ? `This takes images from ${losing.join(' and ')}.` : '';
    shared.hidden = !patients[who.value];
    check();
  }
  who.value = owners.length === 1 && rows.every(row => row.patient) ? owners[0] : (beside[0]?.patient ?? '');
  [who.onchange, fields.oninput] = [show, check];
  show();
  if (!who.value && !owners.length && new Set(rows.map(groupOf)).size === 1) {
    // A folder is often named after its patient. Typing replaces the guess.
    const guess = groupOf(rows[0]).slice(1).replaceAll('_', ' ');
    inputs.name.value = /\d/.test(guess) ? '' : guess;
    check();
  }

  const content = [fault, field('Patient', who), fields, shared, box('dates', ...dates), moved];
  for (;;) {
    const answer = choose('Patient and visits', content, ['Save patient']);
    /** @type {HTMLInputElement} */ (inputs.name).select();
    if (!(await answer)) return false;
    const patient = Object.fromEntries(Object.entries(inputs).map(([key, input]) => [key, input.value.trim() || null]));
    const others = list.images.filter(row => row.patient === who.value && !rows.some(each => each.file === row.file));
    const same = !others.length || (await staysTheSame(patients[who.value], patient, others.length));
    if (same === undefined) continue;
    if (!same) {
      who.value = '';
      show();
      inputs.name.value = patient.name ?? '';
      check();
      continue;
    }
    const key = who.value || (await namesake(patient, patients));
    if (key === undefined) continue;
    const images = visits.flatMap(({ rows: each, date }) =>
      each.map(({ file, version }) => ({ file, version, date: date.value || null })),
    );
    const known = who.value ? {} : patients[key];
    const said = Object.fromEntries(Object.entries(patient).filter(([, value]) => value));
    try {
      await ask('PUT', '/review/patient', who.value === 'none' ? { images } : { images, key: key || null, patient: { ...known, ...said } });
      return true;
    } catch (error) {
      fault.textContent = sentence(/** @type {Error} */ (error).message);
    }
  }
}

/**
 * Whether a new name is meant for a patient's other images too. Undefined if the person goes back.
 * @param {Patient} known @param {Record<string, ?string>} entered @param {number} others
 */
async function staysTheSame(known, entered, others) {
  if (!known.name || words(known.name).join() === words(entered.name ?? '').join()) return true;
  const choices = ['Another person', 'Rename the patient'];
  const text = paragraph(span('', described(known)), ` has ${counted(others, 'more image')}, which a new name would go on too.`);
  const choice = await choose('Is this another person?', [text], choices, 'Back');
  return choice ? choice === choices[1] : undefined;
}

/**
 * The key of a known patient who a new one turns out to be, or ''. Undefined if the person goes back.
 * @param {Record<string, ?string>} entered @param {Record<string, Patient>} patients
 */
async function namesake(entered, patients) {
  const agrees = (/** @type {Record<string, string | undefined>} */ known) =>
    ['id', 'birth_date', 'sex'].every(key => !known[key] || !entered[key] || known[key] === entered[key]);
  for (const [key, known] of Object.entries(patients)) {
    if (!entered.name || words(known.name ?? '').join() !== words(entered.name).join() || !agrees(known)) continue;
    const choices = ['The same person', 'Another person'];
    const choice = await choose('Is this the same person?', [paragraph('The list has ', span('', described(known)), '.')], choices, 'Back');
    if (choice !== choices[1]) return choice ? key : undefined;
  }
  return '';
}
