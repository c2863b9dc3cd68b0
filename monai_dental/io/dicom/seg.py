"""Teeth as a DICOM Segmentation."""

from collections import defaultdict
from collections.abc import Mapping

import highdicom as hd
import numpy as np
import pydicom
from pydicom.pixels import iter_pixels
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import ExplicitVRLittleEndian, RLELossless

from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.results import TeethResult
from monai_dental.anatomy.teeth import DENTITION, TOOTH_NAMES, fdi_named, tooth_colour
from monai_dental.errors import InputError
from monai_dental.io.dicom.source import EQUIPMENT, derived_uid
from monai_dental.io.images.pixels import check_size
from monai_dental.io.teeth.labelmaps import paint_segments


def tooth_code(fdi: int) -> Code:
    """The tooth's SNOMED CT code, from DICOM's context group 4018 or, for a deciduous one, 4019."""
    jaw, *words = TOOTH_NAMES[fdi].replace("deciduous ", "").split()
    group = codes.cid4019 if DENTITION[fdi].deciduous else codes.cid4018
    start = f"{'maxillary' if jaw == 'Upper' else 'mandibular'} {words[0]} {words[1]}"
    found = [code for code in group.concepts.values() if start in code.meaning.lower()]
    (code,) = [code for code in found if len(found) == 1 or f" {words[-1]}" in code.meaning]
    return code


def code_teeth(segmentation: pydicom.Dataset) -> None:
    """Give each segment that is named after a tooth its code. OHIF saves them all as "Tissue"."""
    for segment in segmentation.get("SegmentSequence", ()):
        if fdi := fdi_named(str(segment.get("SegmentLabel", ""))):
            segment.SegmentedPropertyCategoryCodeSequence = [
                hd.sr.CodedConcept.from_code(codes.SCT.AnatomicalStructure)
            ]
            segment.SegmentedPropertyTypeCodeSequence = [hd.sr.CodedConcept.from_code(tooth_code(fdi))]


def build_segmentation(result: TeethResult, source: pydicom.Dataset, uid: str, number: int = 1) -> pydicom.Dataset:
    """One segment a tooth, labelled with its FDI number. The drafts for one image share a series."""
    if result.mask is None or not result.teeth:
        raise InputError("a DICOM segmentation needs at least one outlined tooth")
    algorithm = hd.AlgorithmIdentificationSequence(
        f"Based on TeethSEG: {result.model.name}"[:64], codes.cid7162.ArtificialIntelligence, result.model.version
    )
    teeth = {tooth.fdi: f"{tooth.name}, confidence {tooth.confidence:g}" for tooth in result.teeth}
    return _build(result.mask, result.image, teeth, algorithm, source, uid, number)


def build_corrected(mask: np.ndarray, image: ImageInfo, source: pydicom.Dataset, uid: str) -> pydicom.Dataset:
    """A person's FDI mask, in a series of its own."""
    teeth = {fdi: TOOTH_NAMES[fdi] for fdi in np.unique(mask[mask != 0]).tolist()}
    return _build(mask, image, teeth, None, source, uid, 1)


def _build(
    mask: np.ndarray,
    image: ImageInfo,
    teeth: Mapping[int, str],
    algorithm: hd.AlgorithmIdentificationSequence | None,
    source: pydicom.Dataset,
    uid: str,
    number: int,
) -> pydicom.Dataset:
    values, segments = np.zeros(256, np.uint8), []
    for index, (fdi, description) in enumerate(teeth.items(), 1):
        values[fdi] = index
        colour = hd.color.CIELabColor.from_rgb(*(round(255 * part) for part in tooth_colour(fdi)))
        segment = hd.seg.SegmentDescription(
            index,
            str(fdi),
            codes.SCT.AnatomicalStructure,
            tooth_code(fdi),
            "AUTOMATIC" if algorithm else "MANUAL",
            algorithm,
            display_color=colour,
        )
        segment.SegmentDescription = description
        segments.append(segment)
    # One-bit frames that do not end on a byte reach OHIF garbled, so those take a byte a pixel, compressed.
    packed = mask.size % 8 == 0
    segmentation = hd.seg.Segmentation(
        [source],
        values[mask][None],
        "BINARY" if packed else "FRACTIONAL",
        segments,
        series_instance_uid=series_uid(source.SOPInstanceUID if algorithm else uid),
        series_number=900,
        sop_instance_uid=uid,
        instance_number=number,
        series_description="Teeth (draft)" if algorithm else "Teeth (corrected)",
        fractional_type="OCCUPANCY",
        transfer_syntax_uid=ExplicitVRLittleEndian if packed else RLELossless,
        content_label="TEETH",
        content_description="Research software, not a medical device.",
        **EQUIPMENT,
    )
    # OHIF cannot show a segmentation without a plane, although a photo has none.
    shared = segmentation.SharedFunctionalGroupsSequence[0]
    if "PlaneOrientationSequence" not in shared:
        width, height = image.pixel_shape
        shared.PixelMeasuresSequence = hd.PixelMeasuresSequence((height, width), 1.0)
        shared.PlaneOrientationSequence = hd.PlaneOrientationSequence("PATIENT", (1, 0, 0, 0, 1, 0))
        for frame in segmentation.PerFrameFunctionalGroupsSequence:
            frame.PlanePositionSequence = hd.PlanePositionSequence("PATIENT", (0, 0, 0))
    return segmentation


def series_uid(image_uid: str) -> str:
    return derived_uid("teeth", str(image_uid))


def read_segmentation(dataset: pydicom.Dataset) -> dict[str, np.ndarray]:
    """The FDI mask for each image that a SEG outlines, by its UID. Segments are told by their labels, one a tooth.

    highdicom refuses the label maps that OHIF saves, so this reads the frames itself.
    """
    check_size(dataset.Columns, dataset.Rows)
    names = {int(each.SegmentNumber): str(each.SegmentLabel) for each in dataset.SegmentSequence}
    masks: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((dataset.Rows, dataset.Columns), np.uint8))
    painted: dict[str, set[int]] = defaultdict(set)
    shared = (dataset.get("SharedFunctionalGroupsSequence") or [pydicom.Dataset()])[0]
    frames = (
        iter_pixels(dataset)
        if dataset.BitsAllocated > 1
        else dataset.pixel_array.reshape(-1, dataset.Rows, dataset.Columns)
    )
    for pixels, frame in zip(frames, dataset.PerFrameFunctionalGroupsSequence, strict=True):
        source = (frame.get("DerivationImageSequence") or shared.DerivationImageSequence)[0].SourceImageSequence[0]
        if dataset.SegmentationType != "LABELMAP":
            segment = (frame.get("SegmentIdentificationSequence") or shared.SegmentIdentificationSequence)[0]
            inside = pixels > dataset.get("MaximumFractionalValue", 1) / 2
            pixels = inside * np.uint16(segment.ReferencedSegmentNumber)
        uid = str(source.ReferencedSOPInstanceUID)
        paint_segments(pixels, names, masks[uid], painted[uid])
    return dict(masks)
