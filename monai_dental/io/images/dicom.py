"""Single-frame DICOM images, through pydicom and its plugins."""

import re
from copy import deepcopy
from pathlib import Path

import numpy as np
import PIL.Image
import pydicom
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi_lut
from pydicom.tag import Tag

from monai_dental.anatomy.images import Image, Spacing
from monai_dental.anatomy.notices import Notice
from monai_dental.errors import InputError
from monai_dental.io.dicom.attributes import mend_attributes, passed_over, patient_of
from monai_dental.io.dicom.mirrors import mirror_warnings
from monai_dental.io.files import replacing
from monai_dental.io.images.colour import in_srgb
from monai_dental.io.images.pixels import check_size, to_8_bits

SUFFIXES = (".dcm", ".dicom", ".dic", ".ima")
#: The attributes whose loss changes the picture or its scale.
_USED = re.compile("Spacing|Aspect|Magnification|Rescale|Window|VOI|Presentation|Photometric")


def read_dicom(path: Path) -> Image:
    return dicom_image(pydicom.dcmread(path, defer_size="1 MB", force=True))


def dicom_image(dataset: pydicom.Dataset) -> Image:
    """An image as a viewer shows it: LUTs applied, padding black, and colour as RGB. Changes the data set."""
    if "Rows" not in dataset or "PixelData" not in dataset:
        raise InputError("the file holds no DICOM image, or is cut off")
    check_size(dataset.Columns, dataset.Rows)
    dataset.ensure_file_meta()
    header = deepcopy(dataset[: Tag("FloatPixelData")])
    header.file_meta = dataset.file_meta
    notes = [passed_over(*each) for each in mend_attributes(dataset).items() if _USED.search(each[0])]
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
        raise InputError(f"the file has {frames} frames; export the one image")
    dataset.file_meta.setdefault("TransferSyntaxUID", pydicom.uid.ImplicitVRLittleEndian)  # The standard's default.
    usual = {"SamplesPerPixel": 1, "PixelRepresentation": 0, "PlanarConfiguration": 0, "NumberOfFrames": 1}
    usual |= {"BitsStored": dataset.BitsAllocated, "RescaleSlope": 1, "RescaleIntercept": 0}
    for keyword in (keyword for keyword in usual if not dataset.get(keyword)):
        setattr(dataset, keyword, usual[keyword])
    if not dataset.get("PhotometricInterpretation"):
        dataset.PhotometricInterpretation = "MONOCHROME2" if dataset.SamplesPerPixel == 1 else "RGB"
        notes.append(passed_over("PhotometricInterpretation", ""))

    pixels = dataset.pixel_array
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, dataset)[..., :3]
    pixels = _grey_levels(pixels, dataset, notes) if pixels.ndim == 2 else _colours(pixels, dataset)
    notes += mirror_warnings(dataset)

    spacing, source, life_size = _spacing(dataset)
    shape = _pair(dataset, "PixelAspectRatio")
    aspect = shape[1] / shape[0] if shape and not spacing else 1.0
    (patient, sex), warnings = patient_of(dataset), tuple(dict.fromkeys(notes))
    return Image(pixels, spacing, source, aspect, life_size, warnings=warnings, header=header, patient=patient, sex=sex)


def _colours(stored: np.ndarray, dataset: pydicom.Dataset) -> np.ndarray:
    return np.array(in_srgb(PIL.Image.fromarray(to_8_bits(stored)), dataset.get("ICCProfile")))


def _grey_levels(stored: np.ndarray, dataset: pydicom.Dataset, notes: list[str]) -> np.ndarray:
    rescaled = dataset.get("ModalityLUTSequence") or (dataset.RescaleSlope, dataset.RescaleIntercept) != (1, 0)
    values = apply_modality_lut(stored, dataset) if rescaled else stored
    del dataset.RescaleSlope  # With a negative slope, pydicom's windowing would invert the image again.
    if not dataset.get("VOILUTFunction"):
        dataset.VOILUTFunction = "LINEAR"
    try:
        if dataset.get("VOILUTSequence"):
            values = apply_voi_lut(values.round().astype(np.int32), dataset)
        elif dataset.get("WindowWidth"):
            values = apply_voi_lut(values, dataset)
    except (AttributeError, IndexError, NotImplementedError, TypeError, ValueError):
        text = "The DICOM window is malformed, so the image's whole range is shown."
        notes.append(Notice("malformed-dicom", text, attribute="WindowWidth"))
    shown = _shown(stored, dataset)
    levels = to_8_bits(values, shown)
    # A MONOCHROME1 X-ray states INVERSE as well, and means one inversion by both.
    if dataset.PhotometricInterpretation == "MONOCHROME1" or dataset.get("PresentationLUTShape") == "INVERSE":
        levels = 255 - levels
    return levels if shown is None else levels * shown


def _shown(stored: np.ndarray, dataset: pydicom.Dataset) -> np.ndarray | None:
    """Where the pixels are not padding, if the file names any."""
    limits = [dataset.get(keyword) for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    if not isinstance(limits[0], int):
        return None
    # Devices confuse the signed and the unsigned form of these two.
    ends = np.array([each for each in limits if isinstance(each, int)]).astype(stored.dtype)
    return (stored < ends.min()) | (stored > ends.max())


def _pair(dataset: pydicom.Dataset, keyword: str) -> Spacing | None:
    """An attribute that DICOM stores as (row, column), as (x, y). None if it is absent, empty or zero."""
    values = np.atleast_1d(np.array(dataset.get(keyword) or 0, dtype=float))
    return (float(values[-1]), float(values[0])) if (values > 0).all() else None


def _spacing(dataset: pydicom.Dataset) -> tuple[Spacing | None, str | None, bool]:
    """The spacing, its source, and whether it is known to be the patient's and not the detector's."""
    patient, detector = _pair(dataset, "PixelSpacing"), _pair(dataset, "ImagerPixelSpacing")
    scanned = _pair(dataset, "NominalScannedPixelSpacing")
    if patient and patient != detector:  # Only a value that differs from the detector's has been calibrated.
        calibrated = dataset.get("PixelSpacingCalibrationType") or (detector or scanned or patient) != patient
        return patient, "PixelSpacing", bool(calibrated)
    if detector and (factor := float(dataset.get("EstimatedRadiographicMagnificationFactor") or 0)) > 0:
        source = "ImagerPixelSpacing / EstimatedRadiographicMagnificationFactor"
        return (detector[0] / factor, detector[1] / factor), source, True
    if detector:
        return detector, "ImagerPixelSpacing", False
    return scanned, scanned and "NominalScannedPixelSpacing", False


def write_dicom(dataset: pydicom.Dataset, path: Path) -> None:
    with replacing(path) as temporary:
        dataset.save_as(temporary, enforce_file_format=True)
