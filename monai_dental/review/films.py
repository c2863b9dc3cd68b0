"""Correcting a film's landmarks."""

from dataclasses import replace
from typing import Any

import numpy as np

from monai_dental.analysis.isbi_classes import BENCHMARK
from monai_dental.analysis.norms import load_norms
from monai_dental.anatomy.results import CephResult, Placer
from monai_dental.errors import InputError
from monai_dental.io.result_json import result_content
from monai_dental.reports.overlay import overlay
from monai_dental.review.definitions import DEFINITIONS
from monai_dental.review.editor import Edit, Editor
from monai_dental.tasks.label_files import landmark_names


class FilmEditor(Editor):
    def _names(self) -> dict[str, str]:
        return landmark_names(self.app.served.landmarks())

    def vocabulary(self) -> dict[str, Any]:
        own = self.app.served.landmarks()
        return {
            "landmarks": [
                {"id": id_, "name": name, "definition": DEFINITIONS.get(id_, ""), "expected": id_ in own}
                for id_, name in self._names().items()
            ],
            "analyses": list(dict.fromkeys(norm.analysis for norm in load_norms(self.app.options.norms))),
        }

    def _editable(self, image_id: str, marks: CephResult, edit: Edit) -> Edit:
        facts, spacing = edit.facts, marks.given_image.spacing_mm
        if not (facts.spacing or facts.ruler or spacing == self.studies.header(image_id).info.spacing_mm):
            edit = replace(edit, facts=replace(facts, spacing=spacing))  # An earlier run was given it.
        return replace(edit, landmarks=marks.landmarks, corrections=marks.corrections, ruler=marks.ruler)

    def _marks(self, image_id: str, edit: Edit) -> CephResult:
        names, ids = self._names(), {each.id for each in edit.landmarks}
        if len(ids) < len(edit.landmarks) or not ids <= names.keys():
            raise InputError(f"each point must be another of the landmarks {', '.join(names)}")
        if len(ids) < 3:
            raise InputError("place at least 3 points")
        landmarks = tuple(replace(each, name=names[each.id]) for each in edit.landmarks)
        # Once a person has placed or accepted every point, the model's doubts no longer bear on the result.
        refusal = edit.refusal if any(each.placed_by is not Placer.PERSON for each in landmarks) else None
        image = self.studies.header(image_id).info
        result = CephResult(image, edit.model, landmarks, corrections=edit.corrections, refusal=refusal)
        return replace(result, uncertainty=edit.uncertainty, ruler=edit.ruler)

    def preview(self, image_id: str, edit: Edit) -> dict[str, Any]:
        """The result's JSON, with its tracing in the image's pixels."""
        result = self.presented(image_id, edit)
        assert isinstance(result, CephResult)
        clinical = tuple(each for each in result.analyses if each.name != BENCHMARK)
        return result_content(replace(result, analyses=clinical)) | {
            "tracing": _tracing(result, self.studies.picture(image_id).pixels)
        }


def _tracing(result: CephResult, film: np.ndarray) -> dict[str, Any]:
    drawn = overlay(result, film)

    def pixels(line: np.ndarray) -> list[list[float]]:
        return drawn.upright.inverted().transform(np.stack([line.real, line.imag], axis=1)).round(1).tolist()

    return {
        "outlines": list(map(pixels, drawn.outlines.values())),
        "lines": [{"name": each.name, "colour": each.colour, "points": pixels(each.ends)} for each in drawn.lines],
        "angles": drawn.angles,
        "upright": drawn.upright.get_matrix()[:2, :2].T.ravel().tolist(),
    }
