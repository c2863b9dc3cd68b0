"""The DICOM image that a result refers to, and what our DICOM objects have in common."""

import hashlib
import logging
import uuid
from copy import deepcopy
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from highdicom.sc import SCImage
from pydicom.valuerep import DSfloat

from monai_dental import __version__
from monai_dental.anatomy.images import Image, Spacing
from monai_dental.errors import InputError
from monai_dental.io.dicom.attributes import mend_attributes, passed_over
from monai_dental.io.images.files import image_stem
from monai_dental.io.images.in_memory import to_image

logger = logging.getLogger(__name__)

MANUFACTURER = "monai_dental"
EQUIPMENT: dict[str, Any] = {
    "manufacturer": MANUFACTURER,
    "manufacturer_model_name": MANUFACTURER,
    "software_versions": __version__,
    "device_serial_number": "1",
    "specific_character_set": "ISO_IR 192",
}
#: These may be empty, but a derived object must have them.
_COPIED = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex"),
    *("StudyID", "StudyDate", "StudyTime", "AccessionNumber", "ReferringPhysicianName"),
)


def derived_uid(*parts: object) -> str:
    """A UID that is the same for the same parts, so that storing an object twice leaves one."""
    return f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, ascii((MANUFACTURER, *parts))).int}"


def source_of(image: Image, spacing: Spacing | None = None, modality: str | None = None) -> pydicom.Dataset:
    """A DICOM image's header or, for any other image, what ``wrap_image`` makes of it."""
    if image.header is None:
        return wrap_image(image, spacing, modality)
    source = deepcopy(image.header)
    for keyword, text in mend_attributes(source).items():
        logger.warning("%s: %s", image, passed_over(keyword, text))
    source.decode()
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID"):
        if not source.get(keyword):
            raise InputError(f"it has no {keyword}, so a DICOM result cannot refer to it", image.path)
    for keyword in _COPIED:
        source.setdefault(keyword, "")
    return source


def wrap_image(
    given: Image | Path,
    spacing: Spacing | None = None,
    modality: str | None = None,
    patient_id: str | None = None,
    patient_name: str | None = None,
) -> pydicom.Dataset:
    """An image as a viewer shows it, as an 8-bit Secondary Capture in a study of its own.

    The study has the date that a camera gave the image, or else today's.

    Args:
        modality: by default ``DX`` for a grey image, and ``XC`` for one in colour.
        patient_id: by default, one that follows from the pixels.
        patient_name: by default, the file's name.
    """
    image = to_image(given)
    pixels, info = image.pixels, image.info.calibrated(spacing)
    if pixels.ndim == 3 and (pixels == pixels[..., :1]).all():
        pixels = pixels[..., 0]
    if max(pixels.shape) > 0xFFFF:
        raise InputError("DICOM allows at most 65535 pixels a side", image.path)
    digest = hashlib.sha256(pixels.tobytes()).hexdigest()
    modality, patient_id = modality or ("DX" if pixels.ndim == 2 else "XC"), patient_id or digest[:12]
    stem = image_stem(image.path) if image.path else patient_id
    title = "".join(c if c.isprintable() and c not in "\\^=" else " " for c in stem)[:63]
    name, taken = patient_name or title, image.patient and image.patient.date
    identity, now = (digest, pixels.shape, info.pixel_shape, modality, patient_id), datetime.now()
    wrapped = SCImage(
        np.ascontiguousarray(pixels),
        "MONOCHROME2" if pixels.ndim == 2 else "RGB",
        bits_allocated=8,
        coordinate_system="PATIENT",
        study_instance_uid=derived_uid("study", *identity),
        series_instance_uid=derived_uid("series", *identity),
        series_number=1,
        sop_instance_uid=derived_uid("image", *identity),
        instance_number=1,
        patient_id=patient_id,
        patient_name=name if "^" in name else f"{name}^",
        study_id="1",
        study_date=date.fromisoformat(taken) if taken else now.date(),
        study_time=None if taken else now.time().replace(microsecond=0),
        patient_orientation=("A", "F"),
        **EQUIPMENT,
    )
    if image.path:
        wrapped.StudyDescription = wrapped.SeriesDescription = title
    wrapped.Modality, wrapped.BodyPartExamined = modality, "HEAD"
    wrapped.PatientOrientation = []  # highdicom insists on one, but a plain image does not tell.
    if info.spacing_mm:
        wrapped.PixelSpacing = [DSfloat(step, auto_format=True) for step in info.spacing_mm[::-1]]
    elif info.pixel_aspect != 1:
        wrapped.PixelAspectRatio = [round(10_000 * info.pixel_aspect), 10_000]
    return wrapped
