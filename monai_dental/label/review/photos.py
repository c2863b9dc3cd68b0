"""Correcting a photo's teeth."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from monai_dental.analysis.dentition import DOUBTFUL_BELOW, dental_chart, list_teeth
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.results import ModelInfo, TeethResult, forced_warning
from monai_dental.anatomy.teeth import TOOTH_NAMES, Jaw, contralateral, fdi_of, jaw_of, position_of, tooth_colour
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
        raise InputError(f"{min(unknown)} is not the FDI number of a permanent tooth")
    return np.repeat(np.array(values, np.uint8), lengths).reshape(shape)


def _tooth(fdi: int) -> dict[str, Any]:
    """With the number that it gets when the mirror or the jaw is changed."""
    position, jaw = position_of(fdi), jaw_of(fdi)
    return {
        "name": TOOTH_NAMES[fdi],
        "colour": [round(255 * part) for part in tooth_colour(fdi)],
        "mirrored": fdi_of(contralateral(position), jaw),
        "jaw": fdi_of(position, next(other for other in Jaw if other is not jaw)),
    }


class PhotoEditor(Editor):
    def vocabulary(self) -> dict[str, Any]:
        return {
            "teeth": {fdi: _tooth(fdi) for fdi in TOOTH_NAMES},
            "charts": {
                jaw: list(dental_chart(TeethResult(ImageInfo(), ModelInfo("", ""), jaw, False, 0, ()))) for jaw in Jaw
            },
            "doubtful_below": DOUBTFUL_BELOW,
            "clicks": bool(self.app.clicks and self.app.clicks.installed),
        }

    def _editable(self, image_id: str, result: TeethResult, edit: Edit) -> Edit:
        assert result.mask is not None
        return replace(
            edit,
            details=replace(edit.details, jaw=result.jaw, mirrored=result.mirrored),
            mask=to_runs(result.mask),
            confidence={each.fdi: each.confidence for each in result.teeth if each.confidence < 1},
            quarter_turns=result.quarter_turns,
        )

    def _result(self, image_id: str, edit: Edit) -> TeethResult:
        image = edit.details.calibrated(self.store.file_info(image_id))
        check_tooth_label(mask := from_runs(edit.mask, image), "the image", image)
        teeth = list_teeth(mask, dict.fromkeys(TOOTH_NAMES, 1.0) | edit.confidence)
        jaw = jaw_of(teeth[0].fdi) if teeth else edit.details.jaw or Jaw.UPPER
        refusal = edit.refusal if not teeth or any(each.fdi in edit.confidence for each in teeth) else None
        warnings = [*forced_warning(refusal), *self.store.file_warnings(image_id)]
        if doubtful := [str(each.fdi) for each in teeth if each.confidence < DOUBTFUL_BELOW]:
            warnings.append(f"Check the number and outline of: {', '.join(doubtful)}.")
        if edit.model is None:
            raise InputError("a photo's result names its model")
        result = TeethResult(image, edit.model, jaw, edit.details.mirrored, edit.quarter_turns % 4, teeth, mask=mask)
        return replace(
            result,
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
