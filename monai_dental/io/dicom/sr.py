"""Landmarks and measurements as a DICOM TID 1500 report, in the form that OHIF can edit.

A report's coordinates put the centre of the top-left pixel at (0.5, 0.5).
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import highdicom as hd
import numpy as np
import pydicom
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.landmarks import LANDMARK_NAMES, landmark_id, landmark_ids
from monai_dental.anatomy.notices import Notice
from monai_dental.anatomy.results import NOTICE, CephResult, Landmark, Measurement, ModelInfo, Unit
from monai_dental.errors import InputError
from monai_dental.io.dicom.source import EQUIPMENT, MANUFACTURER, derived_uid

SCHEME = "99MONAIDENTAL"
#: OHIF lets users edit only groups with its own tools' tracking identifiers.
_TOOL = "Cornerstone3DTools@^0.1.0:"
_ARROW, _LENGTH = _TOOL + "ArrowAnnotate", _TOOL + "Length"
_SCALE = "Scale"
_PIXELS = Code("{pixels}", "UCUM", "pixels")
_UNITS = {
    "deg": Code("deg", "UCUM", "degree"),
    "mm": Code("mm", "UCUM", "millimeter"),
    "ratio": Code("{ratio}", "UCUM", "ratio"),
    "%": Code("%", "UCUM", "percent"),
}
_RADIUS = Code("radius95", SCHEME, "Radius that holds the true point 95 % of the time")
_SPACINGS = codes.DCM.HorizontalPixelSpacing, codes.DCM.VerticalPixelSpacing
_POINTER = Code("arrow", SCHEME, "Arrow")
_SOURCE = Code("121112", "DCM", "Source of Measurement")
_ALGORITHM = "Based on D-CeLR: "


def series_uid(image_uid: str) -> str:
    return derived_uid("landmarks", str(image_uid))


def _tails(result: CephResult) -> list[complex]:
    """Where each landmark's arrow starts, so that it and the name behind it keep clear of the others."""
    points = np.array([complex(each.x, each.y) for each in result.landmarks])
    reach = 0.1 * max(np.ptp(points.real), np.ptp(points.imag), 1)
    choices, along = reach * np.exp(2j * np.pi * np.arange(24) / 24), np.array([0.5, 1, 1.6, 1.9])
    outwards = np.exp(1j * np.angle(points - points.mean()))
    arrows = reach * outwards
    for index in [*range(len(points))] * 4:
        others = np.arange(len(points)) != index
        obstacles = np.append(points[others], points[others, None] + arrows[others, None] * along)
        gaps = np.abs((points[index] + choices[:, None] * along)[..., None] - obstacles)
        crowding = np.exp(-((gaps / (0.5 * reach)) ** 2)).sum(axis=(1, 2))
        arrows[index] = choices[(crowding - 0.05 * (choices / reach / outwards[index]).real).argmin()]
    return (points + arrows).tolist()


def build_report(result: CephResult, source: pydicom.Dataset, uid: str, number: int = 1) -> pydicom.Dataset:
    """One group a landmark, and one with the measurements.

    The drafts for one image share a series. A result with a point that a person placed has a series of its own.
    """
    draft = not result.corrected and all(each.radius95 is not None for each in result.landmarks)
    image = hd.sr.SourceImageForRegion.from_source_image(source)
    model = result.model
    algorithm = hd.sr.AlgorithmIdentification(_ALGORITHM + model.name, model.version) if model else None

    def drawn(name: Code, value: float, unit: Code, points: Sequence[complex], purpose: Code = _SOURCE) -> Any:
        data = np.array([(point.real, point.imag) for point in points]) + 0.5
        kind = {1: "POINT", 2: "POLYLINE"}.get(len(points), "MULTIPOINT")
        where = hd.sr.CoordinatesForMeasurement(kind, data, image, purpose=purpose)
        return hd.sr.Measurement(name, value, unit, referenced_coordinates=[where])

    def group(tool: str, name: str, measurements: list[Any], finding: Code | None = None) -> Any:
        tracking = hd.sr.TrackingIdentifier(derived_uid(uid, tool, name), tool)
        made = hd.sr.MeasurementsAndQualitativeEvaluations(
            tracking, finding_type=finding, algorithm_id=algorithm, measurements=measurements
        )
        made[0].ContentSequence.append(hd.sr.TextContentItem(codes.DCM.Comment, name, "CONTAINS"))
        return made

    groups = []
    for each, tail in zip(result.landmarks, _tails(result), strict=True):
        point = complex(each.x, each.y)
        arrow = drawn(_POINTER, round(abs(tail - point)), _PIXELS, [point, tail])
        centre = drawn(_RADIUS, each.radius95 or 0.0, _PIXELS, [point], codes.DCM.Center)
        groups.append(group(_ARROW, each.id, [arrow, centre], Code(each.id, SCHEME, each.name[:64])))

    # OHIF offers to save only if there is a length. A scale bar in a corner is in no landmark's way.
    spacing, corner = result.image.spacing_mm, complex(0.03 * source.Columns, 0.96 * source.Rows)
    length, unit = (10, _UNITS["mm"]) if spacing else (source.Columns // 20, _PIXELS)
    bar = drawn(codes.SCT.Length, length, unit, [corner, corner + length / result.image.pixel_shape[0]])
    groups.append(group(_LENGTH, _SCALE, [bar]))
    values = [(Code(each.id, SCHEME, each.name), each.value, _UNITS[each.unit]) for each in result.measurements]
    values += [(name, step, _UNITS["mm"]) for name, step in zip(_SPACINGS, spacing or (), strict=False)]
    if values:
        # OHIF fails on a group without coordinates, so the first value names the points that all follow from.
        first = drawn(*values[0], [complex(each.x, each.y) for each in result.landmarks])
        rest = [hd.sr.Measurement(*each) for each in values[1:]]
        groups.append(group("Cephalometric analysis", NOTICE, [first, *rest]))

    device = hd.sr.DeviceObserverIdentifyingAttributes(derived_uid("device"), name=MANUFACTURER)
    context = hd.sr.ObservationContext(observer_device_context=hd.sr.ObserverContext(codes.DCM.Device, device))
    procedure = Code("ceph", SCHEME, "Lateral cephalometric analysis")
    report = hd.sr.ComprehensiveSR(
        [source],
        hd.sr.MeasurementReport(context, procedure, groups)[0],
        series_instance_uid=series_uid(source.SOPInstanceUID if draft else uid),
        series_number=900,
        sop_instance_uid=uid,
        instance_number=number,
        series_description="Landmarks (draft)" if draft else "Landmarks (corrected)",
        **EQUIPMENT,
    )
    report.CodingSchemeIdentificationSequence = [hd.coding_schemes.CodingSchemeIdentificationItem(SCHEME, MANUFACTURER)]
    return report


def _items(item: pydicom.Dataset, value_type: str, name: Code | None = None) -> Iterator[pydicom.Dataset]:
    """The content items of a type below an item, depth first."""
    for child in item.get("ContentSequence", ()):
        concept = (child.get("ConceptNameCodeSequence") or [pydicom.Dataset()])[0]
        if child.get("ValueType") == value_type and (name is None or concept.get("CodeValue") == name.value):
            yield child
        yield from _items(child, value_type, name)


def _text(item: pydicom.Dataset, name: Code) -> str:
    return next((str(each.TextValue) for each in _items(item, "TEXT", name)), "")


def _value(item: pydicom.Dataset) -> float:
    measured = item.MeasuredValueSequence[0]
    return float(measured.get("FloatingPointValue", measured.NumericValue))


def _marks(dataset: pydicom.Dataset, own: Collection[str]) -> Iterator[tuple[str, pydicom.Dataset, str | None]]:
    """All that was drawn with OHIF's tools: what to call it, its group, and the landmark that it is, if any."""
    arrows = []
    for group in _items(dataset, "CONTAINER", codes.DCM.MeasurementGroup):
        tool = _text(group, codes.DCM.TrackingIdentifier)
        findings = [each.ConceptCodeSequence[0] for each in _items(group, "CODE", codes.DCM.Finding)]
        text = (_text(group, codes.DCM.Comment) or next((str(each.CodeMeaning) for each in findings), "")).strip()
        if tool == _ARROW:
            ours = any(each.CodingSchemeDesignator == SCHEME and each.get("CodeValue") == text for each in findings)
            arrows.append((group, text, ours or text in own))
        elif tool.startswith(_TOOL) and (tool, text) != (_LENGTH, _SCALE):
            name = tool.removeprefix(_TOOL)
            yield f"the {name} {text!r}" if text else f"an unnamed {name}", group, None
    texts = [text for _, text, _ in arrows]
    ids = map(landmark_id, texts) if any(ours for *_, ours in arrows) else landmark_ids(texts)
    for (group, text, ours), id_ in zip(arrows, ids, strict=True):
        landmark = text if ours else id_ if id_ in LANDMARK_NAMES else None
        yield f"the arrow {text!r}" if text else "an arrow without text", group, landmark


def unused_marks(dataset: pydicom.Dataset, own: Collection[str] = ()) -> list[str]:
    """What somebody drew that ``read_report`` does not take for a landmark, in words."""
    return list(dict.fromkeys(name for name, _, landmark in _marks(dataset, own) if landmark is None))


def read_report(dataset: pydicom.Dataset, own: Collection[str] = ()) -> dict[str, CephResult]:
    """The landmarks on each image, by its UID, from our reports and from OHIF's.

    An arrow is a landmark if its text names one, or one of a model's ``own``. A warning names all other marks.
    """
    landmarks: dict[str, dict[str, Landmark]] = defaultdict(dict)
    for _, group, id_ in _marks(dataset, own):
        if id_ is None:
            continue
        places = [each for value in _items(group, "NUM") for each in _items(value, "SCOORD")]  # Not its text's place.
        place = min(places, key=lambda each: each.GraphicType != "POINT")
        found = landmarks[str(next(_items(place, "IMAGE")).ReferencedSOPSequence[0].ReferencedSOPInstanceUID)]
        if id_ in found:
            raise InputError(f"the landmark {id_} is given more than once")
        x, y = (round(float(value) - 0.5, 2) for value in place.GraphicData[:2])
        radius = next(map(_value, _items(group, "NUM", _RADIUS)), None)
        found[id_] = Landmark(id_, LANDMARK_NAMES.get(id_, id_), x, y, radius or None)

    units, measurements = {code.value: Unit(name) for name, code in _UNITS.items()}, []
    for item in _items(dataset, "NUM"):
        concept = item.ConceptNameCodeSequence[0]
        if concept.CodingSchemeDesignator == SCHEME and concept.CodeValue not in (_RADIUS.value, _POINTER.value):
            unit = units[item.MeasuredValueSequence[0].MeasurementUnitsCodeSequence[0].CodeValue]
            measurements.append(Measurement(concept.CodeValue, concept.CodeMeaning, _value(item), unit))
    steps = [_value(item) for name in _SPACINGS for item in _items(dataset, "NUM", name)]
    name = re.sub(f"^({_ALGORITHM}|D-CeLR )", "", _text(dataset, codes.DCM.AlgorithmName))  # 0.1.0 wrote the second.
    model = ModelInfo(name, _text(dataset, codes.DCM.AlgorithmVersion)) if name else None
    image = ImageInfo().calibrated(steps or None, source="report")
    warnings = tuple(Notice("unused-mark", f"Not used as a landmark: {each}.") for each in unused_marks(dataset, own))
    return {
        uid: CephResult(image, model, tuple(each.values()), tuple(measurements), warnings=warnings)
        for uid, each in landmarks.items()
    }
