// What the viewer shows. OHIF would also save what it does not.
export const isPhoto = () => location.pathname.endsWith('/segmentation');
const activeId = () => window.services.viewportGridService.getActiveViewportId();

export const activeViewport = () => window.services.cornerstoneViewportService.getCornerstoneViewport(activeId());
export const activeSegmentation = () => window.services.segmentationService.getActiveSegmentation(activeId());

export function shownImage() {
  const id = activeViewport()?.getCurrentImageId?.();
  return id && window.cornerstone.metaData.get('instance', id)?.SOPInstanceUID;
}

// The names of the segments of a segmentation or, without one, of the arrows, that are hidden or in no viewport.
export function hiddenMarks(segmentationId) {
  const { measurementService, segmentationService, viewportGridService } = window.services;
  if (segmentationId) {
    const drawn = segmentationService.getSegmentationRepresentations(activeId(), { segmentationId })[0];
    return Object.values(segmentationService.getSegmentation(segmentationId).segments)
      .filter(each => each && !(drawn?.visible && drawn.segments[each.segmentIndex]?.visible))
      .map(each => each.label);
  }
  const inView = [...viewportGridService.getState().viewports.values()].flatMap(each => each.displaySetInstanceUIDs);
  const { isAnnotationVisible } = window.cornerstoneTools.annotation.visibility;
  return measurementService
    .getMeasurements()
    .filter(each => !isAnnotationVisible(each.uid) || !inView.includes(each.displaySetInstanceUID))
    .map(each => each.label || 'an unnamed mark');
}
