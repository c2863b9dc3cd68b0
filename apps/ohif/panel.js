// The left panel: saving, the report, the image's versions, the patient's other images, and the measurements.
// Each version and each image opens as a page of its own, so that OHIF never holds the marks of two.
import { hasEdits, sources } from './edits.js';
import { figures } from './figures.js';
import { opened } from './opening.js';
import { ask, element, sentence } from './page.js';
import { saveShown } from './saving.js';
import { activeSegmentation, isPhoto, shownImage } from './shown.js';

const UNSAVED = 'There are unsaved changes. Save to update the measurements and the report.';
const [state, versions, images, measured] = ['state', 'versions', 'images', 'figures'].map(id => element('div', { id }));
const save = element('button', { id: 'save', onclick: () => saveShown().then(update) }, 'Save');
const report = element('a', { id: 'report', target: '_blank', hidden: true }, 'Report');
const titled = (title, content) => element('section', {}, element('h2', {}, title), content);
const panel = element(
  'div',
  { id: 'panel' },
  element('header', {}, element('p', {}, save, report), state),
  titled('Versions', versions),
  titled('This patient', images),
  titled('Measurements', measured),
);
state.role = 'status';
document.head.append(element('link', { rel: 'stylesheet', href: '/panel.css' }));

// The instance that the panel was last filled for, and what to say of it.
let loaded = { instance: null, text: '' };

const link = (href, current, ...content) => element('a', { href, ariaCurrent: current ? 'page' : null }, ...content);

function imageLink({ image, viewer, StudyDate, SeriesDescription, view, status }) {
  const src = `/review/thumbnail?${new URLSearchParams({ image, version: image })}`;
  const date = StudyDate.replace(/(\d{4})(\d\d)(\d\d)/, '$1-$2-$3');
  const words = element('span', {}, SeriesDescription || view, element('small', {}, `${date} ${status}`));
  return link(viewer, image === opened.image, element('img', { src, alt: '', loading: 'lazy' }), words);
}

async function load(instance) {
  const own = (loaded = { instance, text: '' });
  const address = more => `/review/report?${new URLSearchParams({ image: opened.image, instance, ...more })}`;
  const [about, result] = await Promise.allSettled([
    ask('GET', `/worklist/image?${new URLSearchParams({ image: opened.image })}`),
    instance ? ask('GET', address({ format: 'json' })) : Promise.reject(new Error('nothing is marked yet')),
  ]);
  if (own !== loaded) return;
  [report.href, report.hidden] = [address(), !result.value];
  const none = element('p', {}, result.reason ? `None, since ${result.reason.message}.` : '');
  measured.replaceChildren(...(result.value ? figures(result.value) : [none]));
  if (about.reason) return void (own.text = sentence(about.reason.message));

  const saved = about.value.versions;
  const number = 1 + saved.findIndex(each => each.instances.includes(instance));
  const isDraft = !number && result.value;
  const entry = ({ time, current }, index) => {
    const when = element('small', {}, new Date(time).toLocaleString());
    const name = element('span', {}, `Correction ${index + 1}${current ? ' (the label)' : ''}`, when);
    return link(`${opened.viewer}&version=${index + 1}`, index + 1 === number, name);
  };
  const draft = link(`${opened.viewer}&version=0`, isDraft, 'The model’s draft');
  versions.replaceChildren(...saved.map(entry).reverse(), draft);
  images.replaceChildren(...about.value.images.map(imageLink));
  const name = number ? `correction ${number}` : 'the model’s draft';
  if (saved[number - 1]?.current) own.text = `Saved as ${name}.`;
  else own.text = number || isDraft ? `This is ${name}. Save makes it the label.` : 'This is not the label.';
}

async function update() {
  if (!opened.image) return state.replaceChildren('This server does not know which image this is.');
  const segmentation = activeSegmentation()?.segmentationId;
  const instance = (isPhoto() && !segmentation ? [] : sources(isPhoto() ? segmentation : undefined)).at(-1) ?? '';
  if (instance !== loaded.instance) await load(instance);
  const [edited, shown] = [hasEdits(), shownImage()];
  panel.classList.toggle('edited', edited);
  state.replaceChildren(edited ? UNSAVED : loaded.text);
  if (shown && shown !== opened.image) {
    const address = new URLSearchParams(location.search);
    address.set('image', shown);
    state.replaceChildren('This panel is for another image. ', link(`?${address}`, false, 'Open the one on show'));
  }
}

export function followEdits({ measurementService: marks, segmentationService: teeth }) {
  let timer;
  const soon = () => (clearTimeout(timer), (timer = setTimeout(update, 250)));
  for (const type of ['pointerup', 'keyup', 'wheel']) addEventListener(type, soon, true);
  marks.subscribe(marks.EVENTS.RAW_MEASUREMENT_ADDED, soon);
  teeth.subscribe(teeth.EVENTS.SEGMENTATION_REPRESENTATION_MODIFIED, soon);
  soon();
}

const attach = node => void node?.append(panel);
export const Panel = () => window.React.createElement('div', { ref: attach, style: { overflowY: 'auto' } });
