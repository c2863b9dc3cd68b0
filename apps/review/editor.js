// What films and photos share when one is open: the bar, the stage's controls, the patient, and the keys.
import { film } from './film.js';
import { enterPatient, groupOf, particulars } from './patient.js';
import { photo } from './photo.js';
import { address, ask, mostUncertain, route, send } from './server.js';
import { Session } from './session.js';
import * as ui from './ui.js';
import { showVersions } from './versions.js';
import { Viewer } from './viewer.js';

const { box, button, element, icon, iconButton, NOUNS, paragraph, span } = ui;

/** @typedef {[keys: string, meaning: string, work?: (event: KeyboardEvent) => any]} Shortcut */
/**
 * @typedef {object} Parts What a film or a photo adds to the editor.
 * @property {Node[]} left @property {Node[]} right
 * @property {HTMLElement} guide says what to do now, under the image
 * @property {Shortcut[]} shortcuts @property {() => void} fit
 */

/** @type {Record<string, string>} */
const FORMATS = {
  csv: 'Spreadsheet (CSV)',
  png: 'Report as a picture (PNG)',
  svg: 'Tracing (SVG)',
  json: 'Whole result (JSON)',
  points: 'Landmarks (CSV)',
  mrk: '3D Slicer markups',
  mask: 'Mask (PNG)',
  nrrd: '3D Slicer segmentation',
  nifti: 'Mask (NIfTI)',
  image: 'Image for 3D Slicer (NRRD)',
  dcm: 'DICOM',
};

/** @param {Session} session */
function patientPanel(session) {
  const [whose, action] = [box('whose'), box('line')];

  /** Without a patient, the image's whole folder gets one. */
  async function change() {
    /** @type {{images: import('./list.js').Row[], patients: Record<string, import('./patient.js').Patient>}} */
    const { images, patients } = await ask('GET', '/review/images');
    const own = images.find(row => row.task === session.place.task && row.image === session.place.image);
    if (!own) throw new Error('this image is no longer in the list');
    const together = !own.patient && own.file.includes('/');
    await enterPatient(together ? images.filter(row => groupOf(row) === groupOf(own)) : [own], { images, patients });
    session.tellAbout(await ask('GET', route(session.place, 'about')));
  }

  session.follow(() => {
    const { name, id, date, rivals } = session.about;
    const known = Boolean(name || id);
    ui.fill(whose, [
      known ? element('strong', {}, name ?? 'No name') : span('muted', 'No patient yet.'),
      paragraph([...particulars(session.about), date && `visit of ${date}`].filter(Boolean).join(' · ')),
      rivals.length ? paragraph(span('doubtful', `Also claimed by ${rivals.join('; ')}.`)) : '',
    ]);
    ui.fill(action, [button(known ? 'Edit patient' : 'Enter patient', change, { className: known ? '' : 'warning' })]);
  });
  return ui.section('Patient', whose, action);
}

/** @param {Viewer} viewer @param {Parts} parts @returns {[HTMLElement, Shortcut[]]} */
function viewControls(viewer, parts) {
  const { style, classList } = viewer.surface;
  /** @param {'sun' | 'contrast'} picture @param {string} name */
  const slider = (picture, name) => {
    const input = element('input', { type: 'range', min: -1.5, max: 1.5, step: 0.05, value: 0, ariaLabel: name });
    input.oninput = () => {
      style.setProperty(`--${name.toLowerCase()}`, String(2 ** input.value));
      classList.add('adjusted');
    };
    input.ondblclick = () => ((input.value = 0), input.oninput());
    return element('label', { className: 'slider', title: `${name}; a double click resets it` }, icon(picture), input);
  };
  /** @param {string} text @param {string} name @param {string} key */
  const toggle = (text, name, key) => {
    const flip = () => (made.ariaPressed = String(classList.toggle(name)));
    const made = button(text, flip, { ariaPressed: 'false', title: `${text} (${key})` });
    return made;
  };
  const [closer, further] = [() => viewer.zoom(1.4), () => viewer.zoom(1 / 1.4)];
  const fit = () => (viewer.fitted?.[0] ? viewer.fit() : parts.fit());
  const [invert, hide] = [toggle('Invert', 'inverted', 'I'), toggle('Hide lines', 'bare', 'H')];
  const zooms = [iconButton('minus', 'Zoom out', '-', further), iconButton('plus', 'Zoom in', '+', closer)];
  const controls = box(
    'controls',
    box('group', ...zooms, iconButton('fit', 'Fit', '0', fit)),
    box('group', slider('sun', 'Brightness'), slider('contrast', 'Contrast')),
    box('group', invert, hide),
  );
  return [
    controls,
    [
      ['+ =', 'Zoom in', closer],
      ['-', 'Zoom out', further],
      ['0', 'Fit the marks, or the whole image', fit],
      ['I', 'Invert', () => invert.click()],
      ['H', 'Hide the lines', () => hide.click()],
    ],
  ];
}

/** @param {Session} session @param {any} opened @param {() => void} help */
function bar(session, opened, help) {
  const [title, state] = [element('h1', {}), element('span', { id: 'state', role: 'status' })];
  const about = span('muted');
  const [undo, redo] = [
    iconButton('undo', 'Undo', 'Ctrl+Z', session.undo),
    iconButton('redo', 'Redo', 'Ctrl+Y', session.redo),
  ];
  const list = opened.archive && location.pathname === '/' ? '/review' : location.pathname;
  const fromCase = document.referrer.startsWith(`${location.origin}${location.pathname}?case=`);
  const [whence, before] = fromCase ? ['The case', document.referrer] : ['All images', list];
  const back = button([icon('back'), whence], async () => (await session.mayLeave()) && location.assign(before));

  async function next() {
    if (!(await session.mayLeave())) return;
    const place = await mostUncertain([...new Set([opened.task, ...opened.tasks])], session.place);
    if (place) location.assign(address(place));
    else ui.tell('No other image is left to review.');
  }

  const formats = Object.entries(FORMATS).filter(([name]) => opened.formats.includes(name));
  const menu = element('div', { popover: 'auto', className: 'menu' });
  menu.append(
    ...formats.map(([name, text]) => button(text, () => session.download(name).finally(() => menu.hidePopover()))),
  );
  const others = element('button', { popoverTargetElement: menu }, 'Other formats', icon('more'));
  others.onclick = () => {
    const { bottom, right } = others.getBoundingClientRect();
    Object.assign(menu.style, { top: `${bottom + 4}px`, left: `${Math.max(4, right - 240)}px` });
  };

  session.follow(() => {
    const { name, date } = session.about;
    title.textContent = document.title = name ?? opened.file;
    about.textContent = [date, name && opened.file].filter(Boolean).join(' · ');
    [undo.disabled, redo.disabled] = [!session.past.length, !session.future.length];
    state.className = `chip ${session.unsaved ? 'refused' : session.savedAt ? 'saved' : 'new'}`;
    state.textContent = session.unsaved ? 'Unsaved changes' : session.savedAt ? 'Saved' : 'To review';
    state.title = session.savedAt ? `Last saved ${new Date(session.savedAt).toLocaleString()}` : '';
  });
  return element(
    'header',
    { className: 'bar' },
    box('group lead', back, box('title', title, about), state),
    box('group', undo, redo, button('?', help, { ariaLabel: 'Keys', title: 'Keys (?)', className: 'square' })),
    box(
      'group',
      button([icon('download'), 'PDF'], () => session.download('pdf'), { ariaLabel: 'Download PDF' }),
      others,
      menu,
    ),
    box(
      'group',
      button('Save', session.save, { className: 'primary', title: 'Save (Ctrl+S)' }),
      button(['Next', icon('next')], next, { title: 'The next most uncertain image' }),
    ),
  );
}

/** @param {Session} session @param {Viewer} viewer @param {Shortcut[]} shortcuts */
function listenToKeys(session, viewer, shortcuts) {
  addEventListener('keydown', event => {
    const [key, target] = [event.key.toLowerCase(), /** @type {HTMLInputElement} */ (event.target)];
    if (document.querySelector('dialog[open]') || event.altKey) return;
    const typing = target.matches('input:not([type=range], [type=checkbox]), select');
    /** @type {((event: KeyboardEvent) => any) | undefined} */
    let work;
    if (event.ctrlKey || event.metaKey) {
      work = { s: session.save, z: event.shiftKey ? session.redo : session.undo, y: session.redo }[key];
    } else if (typing || (target.type === 'range' && key.startsWith('arrow'))) return;
    else if (key === 'enter' && target.matches('button, a')) return;
    else if (viewer.key(event)) work = () => {};
    else work = shortcuts.find(([keys]) => keys.toLowerCase().split(' ').includes(key))?.[2];
    if (!work || (key === 'escape' && document.querySelector(':popover-open'))) return;
    event.preventDefault();
    work(event);
  });
}

/** @param {HTMLElement} page @param {string} task @param {string} image */
export async function showEditor(page, task, image) {
  const waiting = box(
    'empty',
    element('progress', {}),
    paragraph('Opening. A new image takes the model a few seconds.'),
  );
  page.replaceChildren(waiting);
  const place = { task, image };
  const decoded = send('GET', route(place, 'picture')).then(async answer => createImageBitmap(await answer.blob()));
  const [opened, picture] = await Promise.all([ask('POST', route(place, 'open')), decoded]).catch(error => {
    const back = element('a', { href: location.pathname }, 'All images');
    waiting.replaceChildren(
      element('h2', {}, 'This image cannot be opened'),
      paragraph(ui.sentence(error.message)),
      back,
    );
    return [];
  });
  if (!opened) return;
  history.replaceState(null, '', address(opened));

  const [session, viewer] = [new Session(opened), new Viewer(picture, opened.geometry)];
  const parts = await (opened.task === 'ceph' ? film : photo)(session, viewer, opened);
  const [controls, viewKeys] = viewControls(viewer, parts);
  /** @type {Shortcut[]} */
  const shortcuts = [
    ...parts.shortcuts,
    ...viewKeys,
    ['Ctrl+Z Ctrl+Y', 'Undo, redo'],
    ['Ctrl+S', 'Save'],
    ['?', 'These keys', help],
  ];
  function help() {
    const keys = (/** @type {string} */ text) => text.split(' ').map(key => element('kbd', {}, key));
    const rows = shortcuts.flatMap(([text, meaning]) => [element('dt', {}, ...keys(text)), element('dd', {}, meaning)]);
    const mouse = paragraph('Drag the image to pan. Scroll or pinch to zoom.');
    ui.choose('Keys', [mouse, element('dl', {}, ...rows)], [], 'Close');
  }

  const other = opened.tasks.find((/** @type {string} */ name) => name !== opened.task);
  async function switchKind() {
    if (!(await session.mayLeave())) return;
    location.assign(address(await ask('POST', route(opened, 'open', { kind: other }))));
  }
  const seldom = box(
    'seldom',
    button('Saved versions', () => showVersions(session)),
    button('Back to the model’s result', () => session.startOver()),
  );
  if (other) seldom.append(button(`This is a ${NOUNS[other]}, not a ${NOUNS[opened.task]}`, switchKind));
  const refusal = box('banner');
  session.follow(() => {
    const cause = !session.savedAt && session.edit.refusal;
    const notices = session.revision === opened.revision ? opened.notices.map((/** @type {any} */ each) => each.text) : [];
    refusal.textContent = [cause && `The model refuses this image: ${cause}. Check every mark.`, ...notices].filter(Boolean).join('\n');
  });

  page.className = `editor ${opened.task}`;
  page.replaceChildren(
    bar(session, opened, help),
    element('aside', { className: 'left' }, patientPanel(session), ...parts.left, seldom),
    element('main', { className: 'stage' }, controls, refusal, viewer.surface, parts.guide),
    element('aside', { className: 'right' }, ...parts.right),
  );
  listenToKeys(session, viewer, shortcuts);
  parts.fit();
  viewer.surface.focus();
}
