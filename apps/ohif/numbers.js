// Each tooth's number, on the photo.
import { element } from './page.js';
import { activeSegmentation, hiddenMarks } from './shown.js';

// How many pixels are looked at along the longer side, after every stroke.
const SAMPLES = 400;

function centres(map) {
  const [pixels, sums] = [map.getPixelData(), new Map()];
  const step = Math.ceil(Math.max(map.rows, map.columns) / SAMPLES);
  for (let y = 0; y < map.rows; y += step) {
    for (let x = 0; x < map.columns; x += step) {
      const index = pixels[y * map.columns + x];
      if (!index) continue;
      const sum = sums.get(index) ?? sums.set(index, [0, 0, 0]).get(index);
      [sum[0], sum[1], sum[2]] = [sum[0] + x, sum[1] + y, sum[2] + 1];
    }
  }
  return [...sums].map(([index, [x, y, count]]) => [index, [x / count + 0.5, y / count + 0.5]]);
}

function numbers(viewport) {
  const { cache, utilities } = window.cornerstone;
  const [segmentation, id] = [activeSegmentation(), viewport.getCurrentImageId?.()];
  const maps = segmentation?.representationData.Labelmap?.imageIds?.map(each => cache.getImage(each)) ?? [];
  const hidden = segmentation ? hiddenMarks(segmentation.segmentationId) : [];
  return maps
    .filter(map => map?.referencedImageId === id)
    .flatMap(centres)
    .map(([index, centre]) => [segmentation.segments[index]?.label, centre])
    .filter(([label]) => label && !hidden.includes(label))
    .map(([label, centre]) => {
      const [left, top] = viewport.worldToCanvas(utilities.imageToWorldCoords(id, centre));
      return element('span', { style: `left: ${left}px; top: ${top}px` }, label);
    });
}

function draw() {
  for (const { viewport } of window.cornerstone.getEnabledElements()) {
    const layer = viewport.element.querySelector('.numbers') ?? element('div', { className: 'numbers' });
    layer.replaceChildren(...numbers(viewport));
    viewport.element.append(layer);
  }
}

export function numberTeeth({ segmentationService: service }) {
  addEventListener(window.cornerstone.Enums.Events.IMAGE_RENDERED, draw, true);
  service.subscribe(service.EVENTS.SEGMENTATION_MODIFIED, draw);
}
