"""Correcting a photo's teeth."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from monai_dental.analysis.dentition import DOUBTFUL_BELOW, doubts_about, list_teeth, with_teeth
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.results import TeethResult, forced_warning
from monai_dental.anatomy.teeth import (
    CHART_ROWS,
    PREDECESSORS,
    TOOTH_NAMES,
    Jaw,
    PhotoView,
    other_jaw,
    other_side,
    place_of,
    tooth_colour,
)
from monai_dental.errors import InputError
from monai_dental.io.teeth.labels import check_tooth_label
from monai_dental.label.review.editor import Edit, Editor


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

    def _editable(self, image_id: str, result: TeethResult, edit: Edit) -> Edit:
        assert result.mask is not None
        jaw = result.jaw if isinstance(result.jaw, Jaw) else None
        return replace(
            edit,
            details=replace(
                edit.details, jaw=jaw, mirrored=result.mirrored, view=result.view, dentition=result.dentition
            ),
            mask=to_runs(result.mask),
            confidence={each.fdi: each.confidence for each in result.teeth if each.confidence < 1},
            quarter_turns=result.quarter_turns,
        )

    def _result(self, image_id: str, edit: Edit) -> TeethResult:
        image = edit.details.calibrated(self.store.file_info(image_id))
        check_tooth_label(mask := from_runs(edit.mask, image), "the image", image)
        teeth = list_teeth(mask, dict.fromkeys(TOOTH_NAMES, 1.0) | edit.confidence)
        details, view = edit.details, edit.details.view or PhotoView(edit.details.jaw or Jaw.UPPER)
        refusal = edit.refusal if not teeth or any(each.fdi in edit.confidence for each in teeth) else None
        warnings = [*forced_warning(refusal), *self.store.file_warnings(image_id), *doubts_about(teeth)]
        if edit.model is None:
            raise InputError("a photo's result names its model")
        result = TeethResult(image, edit.model, view.jaw, details.mirrored, edit.quarter_turns % 4, (), view=view)
        # Until a person has seen to the teeth, the dentition is as sure or unsure as it was.
        result = result if edit.corrected else replace(result, teeth=teeth, dentition=details.dentition)
        return replace(
            with_teeth(result, mask, teeth),
            warnings=tuple(warnings),
            uncertainty=edit.uncertainty,
            refusal=refusal,
            patient=edit.details.patient,
        )

    def _label(self, result: TeethResult) -> Any:
        return result.mask

    def outline(self, image_id: str, x: float, y: float) -> list[int]:
        """What SAM takes for the tooth at a pixel, as runs of 0 and 1."""
        assert self.app.clicks is not None
        studies = self.store.studies
        request = {"image": studies.file(image_id), "version": studies.entry(image_id).version, "foreground": [[x, y]]}
        return to_runs(self.app.clicks.outline(request)[0].view(np.uint8))
