"""The names of the output formats, and the files that they make. Light enough for ``--help`` to import."""

#: Each format's suffix.
CEPH_FORMATS = {
    "json": ".json",
    "png": ".png",
    "pdf": ".pdf",
    "mrk": ".mrk.json",
    "points": ".points.csv",
    "svg": ".svg",
    "dcm": ".sr.dcm",
    "image": ".image.nrrd",
}
TEETH_FORMATS = {
    "json": ".json",
    "mask": ".mask.png",
    "png": ".png",
    "pdf": ".pdf",
    "nrrd": ".seg.nrrd",
    "nifti": ".mask.nii.gz",
    "dcm": ".seg.dcm",
    "image": ".image.nrrd",
}
#: With ``dcm``, an image that is not DICOM is also written as such, since a DICOM result must refer to one.
WRAPPED_IMAGE = ".image.dcm"

CEPH_DEFAULTS = ("json", "png", "pdf", "mrk")
TEETH_DEFAULTS = ("json", "mask", "png", "pdf", "nrrd", "nifti")

#: The files of a result in which a person can correct it.
LANDMARK_SUFFIXES = tuple(CEPH_FORMATS[name] for name in ("json", "mrk", "points"))
MASK_SUFFIXES = tuple(TEETH_FORMATS[name] for name in ("mask", "nrrd", "nifti"))

#: How our reports are signed.
SOFTWARE = "monai_dental"
