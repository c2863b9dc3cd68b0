// OHIF's configuration. Its one data source is the archive, which the server offers under its own origin.

// To save a segmentation, OHIF views the image's bytes as 16-bit values that it never uses, and fails if they are odd.
addEventListener('click', () => {
  const ids = window.cornerstone?.getEnabledElements().flatMap(({ viewport }) => viewport.getImageIds?.() ?? []);
  for (const pixels of (ids ?? []).map(id => window.cornerstone.cache.getImage(id)?.voxelManager?.getScalarData())) {
    if (pixels?.byteLength % 2) Object.defineProperty(pixels, 'byteLength', { value: pixels.byteLength + 1 });
  }
}, true);

// Yellow is lost on bone without a dark edge.
document.head.appendChild(document.createElement('style')).textContent =
  '.svg-layer text { paint-order: stroke; stroke: #000; stroke-width: 3px; }';

window.config = {
  routerBasename: '/',
  extensions: [import('/extension.js').then(module => module.default)],
  modes: [],
  showStudyList: false,
  showWarningMessageForCrossOrigin: false,
  showCPUFallbackMessage: false,
  investigationalUseDialog: { option: 'never' },
  // A draft opens ready to edit, without a question first.
  disableConfirmationPrompts: true,
  customizationService: [
    {
      // OHIF's list of series would load one version's marks behind another's.
      leftPanels: { $set: ['monai_dental.panelModule.correction'] },
      'ohif.tours': { $set: [] },
      // OHIF works out statistics after loading and after each stroke, and then puts back the segments as they were
      // when it began. That undoes a rename or a choice of tooth made meanwhile. A photo has no volumes anyway.
      'panelSegmentation.disableUpdateSegmentationStats': { $set: true },
    },
  ],
  whiteLabeling: {
    createLogoComponentFn: React => {
      window.React = React; // Our panel needs it too, and OHIF hands it out only here.
      return React.createElement('a', { href: '/', className: 'text-white', style: { whiteSpace: 'nowrap' } }, 'Worklist');
    },
  },
  defaultDataSourceName: 'archive',
  dataSources: [
    {
      namespace: '@ohif/extension-default.dataSourcesModule.dicomweb',
      sourceName: 'archive',
      configuration: {
        friendlyName: 'Archive',
        name: 'archive',
        qidoRoot: `${location.origin}/dicomweb`,
        wadoRoot: `${location.origin}/dicomweb`,
        wadoUriRoot: `${location.origin}/dicomweb`,
        qidoSupportsIncludeField: true,
        imageRendering: 'wadors',
        thumbnailRendering: 'wadors',
        enableStudyLazyLoad: true,
        supportsWildcard: true,
        omitQuotationForMultipartRequest: true,
        bulkDataURI: { enabled: true },
      },
    },
  ],
};
