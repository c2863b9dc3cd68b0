// What is being edited: which instances it was loaded from, and whether it has changed since.
// OHIF reports loading and selecting as changes too, so this compares the content with that before the first input.
const MARKS = 'marks';
const before = new Map();
let reports = [];
// OHIF goes on from what it has downloaded as if that were saved.
const downloads = new Map();
// What each was last saved as, for as long as OHIF goes on with it.
const savedAs = new Map();

const instanceOf = id => window.services.displaySetService.getDisplaySetByUID(id)?.SOPInstanceUID;
const segmentations = () => window.services?.segmentationService.getSegmentations() ?? [];

function marks() {
  const all = window.services?.measurementService.getMeasurements() ?? [];
  const data = all.map(({ uid }) => window.cornerstoneTools.annotation.state.getAnnotation(uid)?.data);
  return JSON.stringify(data.map(each => [each?.label, each?.handles?.points]));
}

function painting({ segments, representationData: { Labelmap: map } }) {
  let sum = 0;
  for (const id of (map?.labelmaps ? Object.values(map.labelmaps) : [map]).flatMap(layer => layer?.imageIds ?? [])) {
    const pixels = window.cornerstone.cache.getImage(id)?.getPixelData() ?? [];
    for (let index = 0; index < pixels.length; index++) sum = (Math.imul(sum, 16777619) + pixels[index]) | 0;
  }
  return JSON.stringify([sum, Object.values(segments).map(segment => segment?.label)]);
}

const contents = () => [[MARKS, marks], ...segmentations().map(each => [each.segmentationId, () => painting(each)])];
const changed = ([key, content]) => before.has(key) && before.get(key) !== content();

// The instances behind a segmentation or, without one, behind the arrows.
export function sources(segmentationId) {
  if (savedAs.has(segmentationId ?? MARKS)) return [savedAs.get(segmentationId ?? MARKS)];
  const instances = segmentationId ? [instanceOf(segmentationId)].filter(Boolean) : reports;
  return instances.flatMap(uid => downloads.get(uid) ?? uid);
}

export function loadingReport({ instance }) {
  if (!changed([MARKS, marks])) before.delete(MARKS);
  reports = [...(marks() === '[]' ? [] : sources()), instance.SOPInstanceUID];
  savedAs.delete(MARKS);
}

export const downloaded = (uid, from) => downloads.set(uid, from);

export function saved(segmentationId, uid) {
  before.delete(segmentationId ?? MARKS);
  savedAs.set(segmentationId ?? MARKS, uid);
}

export function hasEdits() {
  const onlyDownloaded = segmentations().some(each => downloads.has(instanceOf(each.segmentationId)));
  return onlyDownloaded || contents().some(changed);
}

export function askBeforeLeaving() {
  const note = () => contents().forEach(([key, content]) => before.has(key) || before.set(key, content()));
  for (const type of ['pointerdown', 'keydown']) addEventListener(type, note, true);
  addEventListener('beforeunload', event => hasEdits() && event.preventDefault());
}
