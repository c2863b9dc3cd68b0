"""From an FDI mask to a list of teeth and a dental chart."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from monai_dental.anatomy.arch import photo_view, tooth_centres
from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.notices import Notice
from monai_dental.anatomy.results import TeethResult, Tooth
from monai_dental.anatomy.teeth import (
    CHART_ROWS,
    PREDECESSORS,
    TOOTH_NAMES,
    Dentition,
    Jaw,
    Jaws,
    PhotoView,
    dentition_of,
)

#: A tooth with less confidence than this is flagged.
DOUBTFUL_BELOW = 0.8


def list_teeth(mask: np.ndarray, confidence: Mapping[int, float]) -> tuple[Tooth, ...]:
    """The mask's teeth, by FDI number."""
    areas = np.bincount(mask[mask > 0])
    return tuple(
        Tooth(
            fdi, TOOTH_NAMES[fdi], int(areas[fdi]), (round(float(x), 1), round(float(y), 1)), round(confidence[fdi], 3)
        )
        for fdi, (x, y) in tooth_centres(mask).items()
    )


def doubts_about(teeth: tuple[Tooth, ...], notation: Notation = Notation.FDI) -> list[Notice]:
    doubtful = [tooth.fdi for tooth in teeth if tooth.confidence < DOUBTFUL_BELOW]
    text = f"Check the number and outline of: {notation.listed(doubtful)}."
    return [Notice("doubtful-teeth", text, teeth=doubtful)] if doubtful else []


def with_teeth(result: TeethResult, mask: np.ndarray, teeth: tuple[Tooth, ...]) -> TeethResult:
    """With a person's mask, and its view and dentition. A bite keeps its view unless it now shows the other side."""
    view = photo_view(mask) or result.view
    if view.jaw is result.jaw is Jaws.BOTH and PhotoView.FRONTAL in (view, result.view):
        view = result.view
    numbers = [each.fdi for each in teeth]
    dentition = result.dentition if numbers == [each.fdi for each in result.teeth] else dentition_of(numbers)
    return replace(result, jaw=view.jaw, view=view, dentition=dentition, teeth=teeth, mask=mask)


def dental_chart(result: TeethResult) -> dict[Jaw, list[tuple[int, Tooth | None]]]:
    """Each shown jaw's 16 places from the patient's right to left: a number, and its tooth or None if it was not seen.

    Where a deciduous tooth stands beside its successor, the place has the successor.
    """
    seen = {tooth.fdi: tooth for tooth in result.teeth}

    def number(place: int) -> int:
        before = PREDECESSORS.get(place, place)
        return before if place not in seen and (before in seen or result.dentition is Dentition.DECIDUOUS) else place

    jaws = [jaw for jaw in Jaw if result.jaw in (jaw, Jaws.BOTH)]
    return {jaw: [(fdi, seen.get(fdi)) for fdi in map(number, CHART_ROWS[jaw])] for jaw in jaws}
