"""Our DICOM reports and segmentations, and the images that they refer to."""
