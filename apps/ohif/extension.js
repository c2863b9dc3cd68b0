// Our additions to OHIF, as an extension. OHIF waits for this module before it reads its address.
import { askBeforeLeaving, loadingReport } from './edits.js';
import { placeNames } from './names.js';
import { numberTeeth } from './numbers.js';
import { openLabel } from './opening.js';
import { followEdits, Panel } from './panel.js';
import { newSeriesDialog, saveThroughServer } from './saving.js';

await openLabel();
askBeforeLeaving();
// The Back button may bring back the page as it was left.
addEventListener('pageshow', ({ persisted }) => persisted && location.reload());

let entered = false;

export default {
  id: 'monai_dental',
  getPanelModule: () => [
    { name: 'correction', iconName: 'tab-studies', iconLabel: 'Correction', label: 'Correction', component: Panel },
  ],
  onModeEnter({ commandsManager, extensionManager, servicesManager }) {
    if (!entered) {
      saveThroughServer(commandsManager, extensionManager);
      followEdits(servicesManager.services);
      numberTeeth(servicesManager.services);
    }
    entered = true;

    const { customizationService, segmentationService } = servicesManager.services;
    const Dialog = customizationService.getCustomization('ohif.createReportDialog');
    customizationService.setCustomizations({
      'ohif.createReportDialog': { $set: newSeriesDialog(Dialog) },
      onBeforeSRHydration: { $set: { value: options => (loadingReport(options.displaySet), placeNames(options)) } },
    });

    // Choosing a segment goes to the slice nearest to it. Photos have no position, so that would always be the first.
    segmentationService.jumpToSegmentCenter = (id, index, viewport, alpha, highlight, ...animation) =>
      highlight && segmentationService.highlightSegment(id, index, viewport, alpha, ...animation);
  },
};
