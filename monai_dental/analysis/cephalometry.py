"""From landmarks to measurements, their intervals and the analyses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from monai_dental.analysis.findings import NEEDS_SEX, Subject, compare
from monai_dental.analysis.intervals import interval, landmark_samples
from monai_dental.analysis.isbi_classes import BANDS, BENCHMARK, isbi_class
from monai_dental.analysis.measurements import measure
from monai_dental.analysis.norms import Norm, formulas, load_norms, parse_sex
from monai_dental.analysis.summary import summarise
from monai_dental.anatomy.landmarks import HEAD_EXTENT_MM, face_extent
from monai_dental.anatomy.notices import Notice, forced_warning
from monai_dental.anatomy.results import Analysis, CephResult, Comparison, Measurement

#: Degrees that no head exceeds, with a wide margin for syndromes.
_POSSIBLE = {
    **{"SNA": (55, 115), "SNB": (50, 115), "ANB": (-25, 25), "SN-GoGn": (0.5, 75), "FMA": (-10, 70)},
    **{"facial-angle": (60, 120), "Y-axis": (35, 95), "convexity": (-50, 50), "AB-plane": (-40, 40), "APDI": (40, 130)},
    **{"saddle": (90, 165), "articular": (100, 180), "gonial": (90, 175), "OP-SN": (-25, 55), "ODI": (25, 125)},
    **{"U1-NA": (-40, 75), "L1-NB": (-40, 75)},
}
#: A spacing over the ruler's. Films are enlarged by up to 15 %, and a device that allows for that can overshoot.
_LIFE_SIZE, _ENLARGED = (0.95, 1.05), (0.89, 1.16)


def extent(result: CephResult) -> float:
    """The ``face_extent``, in the unit of ``pixel_shape``."""
    points = np.multiply([(each.x, each.y) for each in result.landmarks], result.image.pixel_shape)
    return face_extent((each.id for each in result.landmarks), points)


def ruler_contradiction(result: CephResult) -> Notice | None:
    """A warning if the spacing differs from the ruler's by more than the X-ray's enlargement explains."""
    low, high = _LIFE_SIZE if result.image.life_size else _ENLARGED
    if (ratio := result.ruler_ratio) is None or low <= ratio <= high:
        return None
    given, read = result.image.pixel_shape[0], round(result.image.pixel_shape[0] / ratio, 4)
    text = f"The spacing is {given:.4g} mm per pixel, but the film's ruler gives {read:.3g}. Check the calibration."
    return Notice("ruler-contradicts", text, spacing_mm=read)


def add_analysis(result: CephResult, sex: str | None = None, norms: Sequence[Norm] | None = None) -> CephResult:
    """Work out the measurements, analyses and warnings that follow from a result's landmarks."""
    if not result.image.spacing_mm:
        result = replace(result, image=result.image.calibrated(ruler=result.ruler))
    sex, samples, warnings = parse_sex(sex), landmark_samples(result), list(result.warnings)
    norms, measurements = norms or load_norms(), []
    known = formulas(norms)
    for id_, values in (drawn := measure(samples, known)).items():
        formula = known[id_]
        if not np.isfinite(values[0]):
            text = f"{formula.name} is left out, because two of its landmarks coincide."
            warnings.append(Notice("coinciding-landmarks", text, measurement=id_))
        elif formula.unit != "mm" or result.image.spacing_mm:
            digits = 4 if formula.unit == "ratio" else 2
            value, low, high = (round(float(v), digits) + 0 for v in (values[0], *interval(id_, formula.unit, values)))
            name = formula.name_by(samples)
            bounds = (low, high) if low < high else None
            measurements.append(Measurement(id_, name, value, formula.unit, bounds, isbi_class(id_, value)))

    found = {each.id: each.value for each in measurements}
    if impossible := [id_ for id_, (low, high) in _POSSIBLE.items() if not low <= found.get(id_, low) <= high]:
        examples = ", ".join(f"{id_} is {found[id_]:.0f}\N{DEGREE SIGN}" for id_ in impossible[:3])
        text = f"These landmarks cannot be a head's: {examples}. Check for swapped or misnamed points."
        warnings.insert(0, Notice("impossible-head", text, measurements=impossible))
    mm = 1 if result.image.spacing_mm else HEAD_EXTENT_MM / (extent(result) or 1)
    lengths = {
        id_: mm * float(each[0]) for id_, each in drawn.items() if known[id_].unit == "mm" and np.isfinite(each[0])
    }
    age = result.patient and result.patient.age
    analyses = compare(measurements, norms, Subject(sex, age[0] if age else None, result.image.life_size, lengths))
    if benchmark := [
        Comparison(each.id, BANDS[each.id][:2], each.isbi_class) for each in measurements if each.isbi_class
    ]:
        analyses.append(Analysis(BENCHMARK, "benchmark bands, not clinical norms", tuple(benchmark)))

    if not result.image.spacing_mm:
        text = (
            "The pixel size is unknown, so lengths in mm are left out. To calibrate, give the spacing in mm per pixel, "
            "or two points on the ruler and their distance."
        )
        warnings.append(Notice("uncalibrated", text))
    elif contradiction := ruler_contradiction(result):
        warnings.append(contradiction)
    elif {"N", "Me"} <= samples.keys() and not 0.55 < extent(result) / HEAD_EXTENT_MM < 1.6:
        text = f"At this spacing the face spans {extent(result):.0f} mm, which is unlikely. Check the calibration."
        warnings.append(Notice("unlikely-scale", text))
    if outside := [id_ for id_ in result.outside if id_ not in samples]:
        text = f"Left out as outside the film, with the measurements that need them: {', '.join(outside)}."
        warnings.append(Notice("outside-film", text, landmarks=outside))
    doubtful = [each.id for each in result.landmarks if each.doubtful]
    if len(doubtful) > len(result.landmarks) / 2:
        text = "Most landmarks are doubtful. Check every one before relying on anything here."
        warnings.insert(0, Notice("mostly-doubtful", text))
    if doubtful:
        text = f"Check these doubtful landmarks before relying on their measurements: {', '.join(doubtful)}."
        warnings.append(Notice("doubtful-landmarks", text, landmarks=doubtful))
    rows = [row for each in analyses for row in each.comparisons]
    if open_ := [row.id for row in rows if row.note == NEEDS_SEX]:
        text = f"Give the patient's sex to set {', '.join(dict.fromkeys(open_))} against a norm."
        warnings.append(Notice("unknown-sex", text))
    warnings.sort(key=lambda each: each not in forced_warning(result.refusal))
    summary = () if impossible else tuple(summarise(measurements, analyses))
    result = replace(result, measurements=tuple(measurements), analyses=tuple(analyses), summary=summary)
    return replace(result, sex=sex, warnings=tuple(warnings))
