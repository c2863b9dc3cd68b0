"""From an FDI mask to a list of teeth and a dental chart."""

from collections.abc import Mapping

import numpy as np

from monai_dental.anatomy.arch import tooth_centres
from monai_dental.anatomy.results import TeethResult, Tooth
from monai_dental.anatomy.teeth import ARCH_ORDER, DENTITION, TOOTH_NAMES, Side, fdi_of

#: A tooth with less confidence than this is flagged.
DOUBTFUL_BELOW = 0.7


def list_teeth(mask: np.ndarray, confidence: Mapping[int, float]) -> tuple[Tooth, ...]:
    """The mask's teeth, by FDI number."""
    areas = np.bincount(mask[mask > 0])
    return tuple(
        Tooth(
            fdi, TOOTH_NAMES[fdi], int(areas[fdi]), (round(float(x), 1), round(float(y), 1)), round(confidence[fdi], 3)
        )
        for fdi, (x, y) in tooth_centres(mask).items()
    )


def dental_chart(result: TeethResult) -> dict[int, Tooth | None]:
    """The jaw's 16 FDI numbers from the patient's right to left, each with its tooth or None if it was not seen."""
    seen = {tooth.fdi: tooth for tooth in result.teeth}
    numbers = [fdi_of(position, result.jaw) for position in ARCH_ORDER]
    return {fdi: seen.get(fdi) for fdi in (numbers if DENTITION[numbers[0]].side is Side.RIGHT else reversed(numbers))}
