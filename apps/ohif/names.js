// OHIF stacks the names of close landmarks far from them. This puts each just behind its arrow, at the first zoom.
export function placeNames({ storedMeasurementByAnnotationType: tools }) {
  for (const { annotation } of tools.ArrowAnnotate ?? []) {
    const { handles, label } = annotation.data;
    if (handles.textBox?.hasMoved) continue;
    const id = annotation.metadata.referencedImageId;
    const { worldToImageCoords, imageToWorldCoords } = window.cornerstone.utilities;
    const { rows, columns } = window.cornerstone.metaData.get('imagePixelModule', id);
    const view = document.querySelector('[data-cy=viewport-pane]');
    const perDot = Math.max(rows / view.clientHeight, columns / view.clientWidth);
    const [[headX, headY], [x, y]] = handles.points.map(point => worldToImageCoords(id, point));
    const angle = Math.atan2(y - headY, x - headX);
    const [halfWidth, halfHeight, padding] = [4.5 * (label ?? '').length, 12, 25];
    const left = Math.cos(angle) * (halfWidth + 10) - halfWidth - padding;
    const top = Math.sin(angle) * (halfHeight + 5) - halfHeight - padding;
    handles.textBox = { hasMoved: true, worldPosition: imageToWorldCoords(id, [x + left * perDot, y + top * perDot]) };
  }
  return tools;
}
