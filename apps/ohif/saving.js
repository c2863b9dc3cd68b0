// Saving a correction: the server is told what it was made from, and the user what became of it.
import { downloaded, saved, sources } from './edits.js';
import { hold, release, tell } from './notices.js';
import { sentence } from './page.js';

// OHIF's client takes no headers for one request, and drops the answer.
async function send(store, dataset, from) {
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

async function save(store, dataset, from) {
  hold('Saving…');
  const answer = await send(store, dataset, from);
  if (answer.versions) {
    const choice = await hold(`This is not saved yet. ${sentence(answer.detail)}`, 'Cancel', 'Save anyway');
    if (choice !== 'Cancel') return save(store, dataset, [...from, ...answer.versions]);
  }
  if (answer.detail) throw new Error(answer.detail);
  tell(answer.cause ? [`This is in the archive, but is not used as the label: ${answer.cause}.`] : answer.notes);
}

function notSaved({ message }) {
  tell([`Not saved: ${message}.`, 'Your edits are still here, until you leave or reload this page.']);
}

function wrap(commands, context, name, wrapper) {
  const { commandFn } = commands.getCommand(name, context);
  commands.registerCommand(context, name, options => wrapper(commandFn, options));
}

// Every save is a new series. In an old one it would bear the draft's name, and OHIF shows one instance of a series.
export function newSeriesDialog(Dialog, displaySets) {
  return props => {
    const numbers = displaySets.getActiveDisplaySets().map(each => Number(each.SeriesNumber) || 0);
    const name = props.modality === 'SR' ? 'Landmarks (corrected)' : 'Teeth (corrected)';
    return Dialog({
      ...props,
      modality: 'none',
      predecessorImageId: undefined,
      minSeriesNumber: Math.max(props.minSeriesNumber, ...numbers),
      onSave: choice => props.onSave({ ...choice, reportName: choice.reportName.trim() || name }),
    });
  };
}

export function saveThroughServer(commandsManager, extensionManager) {
  const [archive] = extensionManager.getDataSources('archive');
  const store = archive.store.dicom;
  let segmentation;
  wrap(commandsManager, 'SEGMENTATION', 'storeSegmentation', (run, options) => {
    segmentation = options.segmentationId;
    return run(options).catch(notSaved); // OHIF would add that something went wrong, without the cause.
  });
  wrap(commandsManager, 'DEFAULT', 'createStoreFunction', (run, options) => async (dataset, ...rest) => {
    const edited = dataset.Modality === 'SR' ? undefined : segmentation;
    if (options.dataSource === 'download') downloaded(dataset.SOPInstanceUID, sources(edited));
    else {
      try {
        await save(store, dataset, sources(edited));
      } catch (error) {
        notSaved(error);
        throw error;
      } finally {
        release();
      }
      saved(edited);
    }
    return run(options)(dataset, ...rest);
  });
  // OHIF lists an object before it stores it, and so also one that it fails to store. By now it is stored.
  archive.store.dicom = async () => {};
}
