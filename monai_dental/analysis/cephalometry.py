"""From landmarks to measurements, their intervals and the analyses."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from monai_dental.analysis.isbi_classes import BANDS, BENCHMARK, isbi_class
from monai_dental.analysis.measurements import FORMULAS, FRANKFORT, bite_plane, faces_left, measure, with_midpoints
from monai_dental.analysis.norms import Norm, compare, load_norms, parse_sex
from monai_dental.anatomy.landmarks import HEAD_EXTENT_MM, LANDMARK_NAMES
from monai_dental.anatomy.results import Analysis, CephResult, Comparison, ImageInfo, Measurement
from monai_dental.errors import InputError
from monai_dental.io.annotations import read_annotation
from monai_dental.io.images import read_image

_SAMPLES = 2000
_RADIUS95_IN_SIGMAS = 2.448  # Of a round Gaussian in the plane.


def _samples(result: CephResult) -> dict[str, np.ndarray]:
    """Each landmark in the formulas' frame: its position first, then draws from its uncertainty."""
    width, height = result.image.pixel_shape
    points = {each.id: complex(each.x * width, each.y * height) for each in result.landmarks}
    if faces_left(points):
        points = {id_: -point.conjugate() for id_, point in points.items()}
    samples = {}
    for each in result.landmarks:
        # Seeded by the id, so that neither the order of the landmarks nor their number changes an interval.
        noise = np.random.default_rng(list(each.id.encode(errors="replace"))).normal(size=(_SAMPLES, 2)) @ [1, 1j]
        sigma = (each.radius95 or 0) * min(width, height) / _RADIUS95_IN_SIGMAS
        samples[each.id] = points[each.id] + sigma * np.append(0, noise)
    return samples


def _extent(result: CephResult) -> float:
    """The longer side of the landmarks' bounding box, in the unit of ``pixel_shape``."""
    return float((np.ptp([(each.x, each.y) for each in result.landmarks], axis=0) * result.image.pixel_shape).max())


def add_analysis(result: CephResult, sex: str | None = None, norms: Sequence[Norm] | None = None) -> CephResult:
    """Work out the measurements, analyses and warnings that follow from a result's landmarks."""
    sex, samples, warnings = parse_sex(sex), _samples(result), list(result.warnings)
    measurements = []
    for id_, values in measure(samples).items():
        formula = FORMULAS[id_]
        if not np.isfinite(values[0]):
            warnings.append(f"{formula.name} is left out, because two of its landmarks coincide.")
        elif formula.unit != "mm" or result.image.spacing_mm:
            digits = 4 if formula.unit == "ratio" else 2
            value, low, high = (
                round(float(v), digits) + 0 for v in (values[0], *np.nanpercentile(values, [2.5, 97.5]))
            )
            name = formula.name
            if id_ in ("overjet", "overbite"):
                name += (
                    " (by Frankfort)" if bite_plane(with_midpoints(samples)) == FRANKFORT else " (by occlusal plane)"
                )
            interval = (low, high) if low < high else None
            measurements.append(Measurement(id_, name, value, formula.unit, interval, isbi_class(id_, value)))

    analyses = compare({each.id: each.value for each in measurements}, norms or load_norms(), sex)
    if benchmark := [
        Comparison(each.id, BANDS[each.id][:2], each.isbi_class) for each in measurements if each.isbi_class
    ]:
        analyses.append(Analysis(BENCHMARK, "benchmark bands, not clinical norms", tuple(benchmark)))

    if not result.image.spacing_mm:
        warnings.append(
            "The pixel size is unknown, so lengths in mm are left out. Calibrate with --spacing MM, or with "
            "--ruler X1,Y1,X2,Y2,MM for two points on the ruler and their distance."
        )
    elif {"N", "Me"} <= samples.keys() and not 0.55 < _extent(result) / HEAD_EXTENT_MM < 1.6:
        warnings.append(
            f"At this spacing the face spans {_extent(result):.0f} mm, which is unlikely. Check the calibration."
        )
    if doubtful := [each.id for each in result.landmarks if each.doubtful]:
        warnings.append(f"Check these doubtful landmarks before relying on their measurements: {', '.join(doubtful)}.")
    if not sex and (open_ := [row.id for each in analyses for row in each.comparisons if row.normal is None]):
        warnings.append(f"Give --sex to set {', '.join(dict.fromkeys(open_))} against a norm.")
    return replace(
        result, measurements=tuple(measurements), analyses=tuple(analyses), sex=sex, warnings=tuple(warnings)
    )


def analyze(
    landmarks: str | PathLike[str],
    *,
    image: str | PathLike[str] | None = None,
    spacing: float | Sequence[float] | None = None,
    ruler: Sequence[float] | None = None,
    sex: str | None = None,
    norms: str | PathLike[str] | None = None,
) -> CephResult:
    """Analyse landmarks from a file, with no model.

    Args:
        landmarks: our JSON, Slicer markups, a CSV of ``id,x,y``, or ISBI, Aariz or LabelMe labels.
        image: the cephalogram, for the tracing's background and, failing any other, for its spacing.
        spacing: mm per pixel, as one value or (x, y).
        ruler: (x1, y1, x2, y2, mm): two points in pixels, and their distance.
        sex: ``female`` or ``male``.
        norms: a CSV of norms that take precedence over the built-in ones.
    """
    annotation = read_annotation(Path(landmarks))
    result = annotation.result
    if not any(each.id in LANDMARK_NAMES for each in result.landmarks):
        raise InputError(f"it names none of the landmarks {', '.join(LANDMARK_NAMES)}", landmarks)
    info = result.image
    if image is not None:
        seen = read_image(image).info
        if info.width and (info.width, info.height) != (seen.width, seen.height):
            raise InputError(
                f"its landmarks are for an image of {info.width} x {info.height}, unlike {image}", landmarks
            )
        info = replace(info, width=seen.width, height=seen.height) if info.spacing_mm else seen
        result = annotation.pixels(seen.pixel_shape)
    elif not annotation.in_pixels and _extent(result) < 2 * HEAD_EXTENT_MM:
        # Slicer calls its positions mm even on an uncalibrated image. Only a face of this size shows that they are.
        info = ImageInfo().calibrated(spacing or 1.0, source="markups")
        result = annotation.pixels(info.pixel_shape)

    unknown = [each.id for each in result.landmarks if each.id not in LANDMARK_NAMES]
    warnings = (f"No measurement uses these points: {', '.join(unknown)}.",) if unknown else ()
    result = replace(
        result, image=info.calibrated(spacing, ruler), warnings=warnings, image_path=Path(image) if image else None
    )
    return add_analysis(result, sex or result.sex, load_norms(norms))
