"""From the marks that a model or a person gave, and an image's facts, to the whole result."""

from dataclasses import replace
from os import PathLike
from typing import TypeVar

from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.dentition import doubts_about
from monai_dental.analysis.norms import load_norms
from monai_dental.analysis.occlusion import NOT_MEASURED, measured
from monai_dental.anatomy.facts import Facts
from monai_dental.anatomy.notices import Notice
from monai_dental.anatomy.results import Result, TeethResult
from monai_dental.anatomy.teeth import Jaws

Analysed = TypeVar("Analysed", bound=Result)


def analysed(marks: Analysed, facts: Facts, norms: str | PathLike[str] | None = None) -> Analysed:
    """At the scale, and for the patient, that the facts give."""
    result: Result = replace(marks, image=facts.calibrated(marks.image), patient=facts.patient)
    if isinstance(result, TeethResult):
        result = measured(replace(result, tooth_width=facts.tooth_width or result.tooth_width))
        left_out = [each for each in result.summary if each.verdict == NOT_MEASURED and result.jaw is Jaws.BOTH]
        notices = [Notice("not-measured", f"{each.topic}: {each.verdict}, since {each.evidence}.") for each in left_out]
        result = replace(result, warnings=(*result.warnings, *doubts_about(result.teeth), *notices))
    else:
        result = add_analysis(result, facts.sex, load_norms(norms))
    return result  # type: ignore[return-value]
