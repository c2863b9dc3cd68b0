"""Correcting a photo's teeth."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from monai_dental.analysis.dentition import DOUBTFUL_BELOW, list_teeth, with_teeth
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.results import Status, TeethResult
from monai_dental.anatomy.teeth import (
    CHART_ROWS,
    PREDECESSORS,
    TOOTH_NAMES,
    Jaw,
    Jaws,
    PhotoView,
    other_jaw,
    other_side,
    place_of,
    tooth_colour,
)
from monai_dental.errors import InputError
from monai_dental.io.teeth.labels import check_tooth_label
from monai_dental.review.editor import Edit, Editor


def to_runs(mask: np.ndarray) -> list[int]:
    flat = mask.ravel()
    starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    return np.stack([flat[starts], np.diff(starts, append=flat.size)], axis=1).ravel().tolist()


def from_runs(runs: Sequence[int], image: ImageInfo) -> np.ndarray:
    values, lengths, shape = runs[::2], runs[1::2], (image.height or 0, image.width or 0)
    if len(runs) % 2 or sum(lengths) != shape[0] * shape[1] or min(lengths) < 0:
        raise InputError("the outlines are for an image of another size")
    if unknown := set(values) - {0, *TOOTH_NAMES}:
        raise InputError(f"{min(unknown)} is not the FDI number of a tooth")
    return np.repeat(np.array(values, np.uint8), lengths).reshape(shape)


def _tooth(fdi: int) -> dict[str, Any]:
    """With the number that it gets when the mirror or the jaw is changed."""
    return {
        "name": TOOTH_NAMES[fdi],
        "colour": [round(255 * part) for part in tooth_colour(fdi)],
        "mirrored": other_side(fdi),
        "jaw": other_jaw(fdi),
        "place": place_of(fdi),
        "deciduous": PREDECESSORS.get(place_of(fdi)),
        "written": {notation: notation.of(fdi) for notation in Notation},
    }


class PhotoEditor(Editor):
    def vocabulary(self) -> dict[str, Any]:
        return {
            "teeth": {fdi: _tooth(fdi) for fdi in TOOTH_NAMES},
            "charts": CHART_ROWS,
            "notations": [(notation, notation.label) for notation in Notation],
            "doubtful_below": DOUBTFUL_BELOW,
            "clicks": bool(self.app.clicks and self.app.clicks.installed),
        }

    def _editable(self, image_id: str, marks: TeethResult, edit: Edit) -> Edit:
        assert marks.mask is not None
        jaw = marks.jaw if isinstance(marks.jaw, Jaw) else None
        return replace(
            edit,
            facts=replace(edit.facts, jaw=jaw, mirrored=marks.mirrored, view=marks.view, dentition=marks.dentition),
            mask=tuple(to_runs(marks.mask)),
            confidence={each.fdi: each.confidence for each in marks.teeth if each.status is Status.MODEL},
            status={each.fdi: each.status for each in marks.teeth if each.status is not Status.MODEL},
            quarter_turns=marks.quarter_turns,
        )

    def _marks(self, image_id: str, edit: Edit) -> TeethResult:
        image, facts = self.studies.header(image_id).info, edit.facts
        check_tooth_label(mask := from_runs(edit.mask, image), "the image", image)
        if edit.model is None:
            raise InputError("a photo's result names its model")
        teeth = tuple(
            each if each.fdi in edit.confidence else replace(each, status=edit.status.get(each.fdi, Status.CHANGED))
            for each in list_teeth(mask, dict.fromkeys(TOOTH_NAMES, 1.0) | edit.confidence)
        )
        view = facts.view or PhotoView(facts.jaw or Jaw.UPPER)
        refusal = edit.refusal if not teeth or any(each.status is Status.MODEL for each in teeth) else None
        result = TeethResult(image, edit.model, view.jaw, bool(facts.mirrored), edit.quarter_turns % 4, (), view=view)
        # Until a person has seen to the teeth, the dentition is as sure or unsure as it was.
        result = result if edit.corrected else replace(result, teeth=teeth, dentition=facts.dentition)
        result = with_teeth(result, mask, teeth)
        if view.jaw is Jaws.BOTH and result.jaw is not Jaws.BOTH:  # A bite may show only one jaw's teeth.
            result = replace(result, jaw=Jaws.BOTH, view=view)
        return replace(result, uncertainty=edit.uncertainty, refusal=refusal)

    def outline(self, image_id: str, x: float, y: float) -> list[int]:
        """What SAM takes for the tooth at a pixel, as runs of 0 and 1."""
        assert self.app.clicks is not None
        studies = self.studies
        request = {"image": studies.file(image_id), "version": studies.entry(image_id).version, "foreground": [[x, y]]}
        return to_runs(self.app.clicks.outline(request)[0].view(np.uint8))
