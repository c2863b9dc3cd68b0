"""What a run's options change in a finished result: whom it names, its analyses, and its notation."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from monai_dental.analysis.isbi_classes import BENCHMARK
from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.patients import Patient
from monai_dental.anatomy.results import Result, TeethResult


@dataclass(frozen=True)
class Presentation:
    """
    Attributes:
        patient: what the user said, which takes precedence over the image's own.
        anonymous: leave out the patient, the dates and the image's name.
        analyses: the names of those to keep, if not all.
        notation: of the teeth's numbers in reports.
    """

    patient: Patient = field(default_factory=Patient)
    anonymous: bool = False
    analyses: Collection[str] = ()
    notation: str = Notation.FDI

    def __call__(self, result: Any) -> Result:
        if self.analyses:
            kept = tuple(each for each in result.analyses if each.name in (*self.analyses, BENCHMARK))
            result = replace(result, analyses=kept)
        if isinstance(result, TeethResult):
            result = replace(result, notation=Notation(self.notation))
        if self.anonymous:
            picture = result.picture and replace(result.picture, path=None, header=None, patient=None)
            return replace(
                result, image=replace(result.image, name=None), image_path=None, picture=picture, patient=None
            )
        return replace(result, patient=self.patient.over(result.patient))

    def of(self, patient: Patient) -> "Presentation":
        """For one image, about which this is known besides."""
        return replace(self, patient=patient.over(self.patient) or Patient())
