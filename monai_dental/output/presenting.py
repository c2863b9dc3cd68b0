"""What a run's options change in a finished result: whether it names anybody, its analyses, and its notation."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from monai_dental.analysis.isbi_classes import BENCHMARK
from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.notices import Notice, as_notice
from monai_dental.anatomy.results import Result, TeethResult

#: What stands for each notice that quotes a file's name, or its content.
_WITHOUT_NAMES = {
    "film-not-found": "The film was not found, so it is not shown.",
    "malformed-dicom": "A DICOM attribute is malformed, and is passed over.",
}


@dataclass(frozen=True)
class Presentation:
    """
    Attributes:
        anonymous: leave out the patient, the dates and the image's name.
        analyses: the names of those to keep, if not all.
        notation: of the teeth's numbers in reports.
    """

    anonymous: bool = False
    analyses: Collection[str] = ()
    notation: str = Notation.FDI

    def __call__(self, result: Any) -> Result:
        if isinstance(result, TeethResult):
            result = replace(result, notation=Notation(self.notation))
        elif self.analyses:
            kept = tuple(each for each in result.analyses if each.name in (*self.analyses, BENCHMARK))
            result = replace(result, analyses=kept)
        if not self.anonymous:
            return result
        picture = result.picture and replace(result.picture, path=None, header=None, patient=None)
        warnings = tuple(
            Notice(each.code, _WITHOUT_NAMES[each.code]) if each.code in _WITHOUT_NAMES else each
            for each in map(as_notice, result.warnings)
        )
        image = replace(result.image, name=None)
        return replace(result, image=image, image_path=None, picture=picture, patient=None, warnings=warnings)
