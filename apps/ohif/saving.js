// Saving a correction: the server is told what it was made from, and the user what became of it.
import { downloaded, saved, sources } from './edits.js';
import { hold, release, tell } from './notices.js';
import { opened } from './opening.js';
import { sentence } from './page.js';
import { activeSegmentation, hiddenMarks, isPhoto } from './shown.js';

const NAMES = { SR: 'Landmarks (corrected)', SEG: 'Teeth (corrected)' };
// In place of a data source: to the archive, without OHIF's loading it back.
const DIRECTLY = 'directly';
let store;
let lastNumber = 3000;

// OHIF's client takes no headers for one request, and drops the answer.
async function send(dataset, from) {
  const request = new XMLHttpRequest();
  request.open = (...parts) => {
    XMLHttpRequest.prototype.open.apply(request, parts);
    request.setRequestHeader('X-Made-From', `${from},`);
  };
  await store(dataset, request).catch(error => {
    if (!error.request) throw error;
  });
  if (!request.status) return { detail: 'the server is not answering' };
  if (request.getResponseHeader('Content-Type') === 'application/json') return JSON.parse(request.responseText);
  return { detail: `the server answered with status ${request.status}` };
}

async function confirm(question) {
  if ((await hold(`This is not saved yet. ${sentence(question)}`, 'Cancel', 'Save anyway')) === 'Cancel') {
    throw new Error(question);
  }
}

async function answerTo(dataset, from) {
  hold('Saving…');
  const answer = await send(dataset, from);
  if (answer.versions) return confirm(answer.detail).then(() => answerTo(dataset, [...from, ...answer.versions]));
  if (answer.detail) throw new Error(answer.detail);
  return answer;
}

// Store a segmentation's object or, without one, that of the arrows.
async function save(dataset, segmentationId) {
  try {
    const hidden = hiddenMarks(segmentationId);
    if (hidden.length) await confirm(`it would include marks that are not shown: ${hidden.join(', ')}`);
    const { cause, notes } = await answerTo(dataset, [...sources(segmentationId), opened.replaces].filter(Boolean));
    tell(cause ? [`This is in the archive, but is not used as the label: ${cause}.`] : notes);
  } finally {
    release();
  }
  lastNumber = Math.max(lastNumber, Number(dataset.SeriesNumber) || 0);
  saved(segmentationId, dataset.SOPInstanceUID);
}

function notSaved({ message }) {
  tell([`Not saved: ${message}.`, 'Your edits are still here, until you leave or reload this page.']);
}

function highestSeriesNumber() {
  const listed = window.services.displaySetService.getActiveDisplaySets();
  return Math.max(lastNumber, ...listed.map(each => Number(each.SeriesNumber) || 0));
}

// Our own button. It asks for no name, and the viewer stays as it is.
export async function saveShown() {
  const run = (name, options, context) => window.commandsManager.runCommand(name, options, context);
  const options = { SeriesDescription: NAMES[isPhoto() ? 'SEG' : 'SR'], SeriesNumber: 1 + highestSeriesNumber() };
  const segmentationId = activeSegmentation()?.segmentationId;
  const measurementData = window.services.measurementService.getMeasurements();
  try {
    if (isPhoto() ? !segmentationId : !measurementData.length) throw new Error('nothing is marked');
    if (isPhoto()) {
      const request = { segmentationId, options: { ...options, dataSource: 'archive', predecessorImageId: undefined } };
      const { dataset } = await run('generateSegmentation', request, 'SEGMENTATION');
      if (dataset.StudyID === 'No Study ID') dataset.StudyID = '';
      await save(dataset, segmentationId);
    } else {
      const request = { measurementData, dataSource: DIRECTLY, additionalFindingTypes: ['ArrowAnnotate'], options };
      await run('storeMeasurements', request, 'CORNERSTONE_STRUCTURED_REPORT');
    }
  } catch (error) {
    notSaved(error);
  }
}

function wrap(commands, context, name, wrapper) {
  const { commandFn } = commands.getCommand(name, context);
  commands.registerCommand(context, name, options => wrapper(commandFn, options));
}

// Every save is a new series. In an old one it would bear the draft's name, and OHIF shows one instance of a series.
export function newSeriesDialog(Dialog) {
  return props => {
    const name = NAMES[props.modality] ?? NAMES.SEG;
    return Dialog({
      ...props,
      modality: 'none',
      predecessorImageId: undefined,
      minSeriesNumber: highestSeriesNumber(),
      onSave: choice => props.onSave({ ...choice, reportName: choice.reportName.trim() || name }),
    });
  };
}

export function saveThroughServer(commandsManager, extensionManager) {
  const [archive] = extensionManager.getDataSources('archive');
  store = archive.store.dicom;
  let segmentation;
  wrap(commandsManager, 'SEGMENTATION', 'storeSegmentation', (run, options) => {
    segmentation = options.segmentationId;
    return run(options).catch(notSaved); // OHIF would add that something went wrong, without the cause.
  });
  wrap(commandsManager, 'DEFAULT', 'createStoreFunction', (run, options) => async (dataset, ...rest) => {
    if (options.dataSource === DIRECTLY) return save(dataset);
    const edited = dataset.Modality === 'SR' ? undefined : segmentation;
    if (options.dataSource === 'download') downloaded(dataset.SOPInstanceUID, sources(edited));
    else {
      await save(dataset, edited).catch(error => {
        notSaved(error);
        throw error;
      });
    }
    return run(options)(dataset, ...rest);
  });
  // OHIF lists an object before it stores it, and so also one that it fails to store. By now it is stored.
  archive.store.dicom = async () => {};

  // OHIF calls it a success when an object is stored or downloaded, also one that did not become the label.
  const notifications = window.services.uiNotificationService;
  const show = notifications.show.bind(notifications);
  notifications.show = options => (options.title === 'Create Report' && options.type === 'success' ? '' : show(options));
}
