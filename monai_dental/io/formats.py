"""The names of the output formats, and the files that they make. Light enough for ``--help`` to import."""

from monai_dental.anatomy.task_names import TaskName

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

FORMATS = {TaskName.CEPH: CEPH_FORMATS, TaskName.TEETH: TEETH_FORMATS}
DEFAULT_FORMATS = {TaskName.CEPH: CEPH_DEFAULTS, TaskName.TEETH: TEETH_DEFAULTS}
CORRECTABLE = {TaskName.CEPH: LANDMARK_SUFFIXES, TaskName.TEETH: MASK_SUFFIXES}
#: The files that cannot name a patient.
NAMELESS_SUFFIXES = (*MASK_SUFFIXES, CEPH_FORMATS["points"], CEPH_FORMATS["image"])

#: The folder in which a clinic's records are kept, among its images.
WORKSPACE = "monai-dental"
#: How our reports are signed.
SOFTWARE = "monai_dental"
