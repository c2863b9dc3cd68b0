"""The chart that a photo makes together with the others of its visit."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from monai_dental.analysis.chart import chart_content, visit_chart
from monai_dental.anatomy.results import TeethResult
from monai_dental.errors import InputError
from monai_dental.label.review.editor import Edit, Editor

#: More photos than these in one folder, or of one day, are not taken for a visit.
MOST_PHOTOS = 12


def _visit_of(row: Mapping[str, Any]) -> tuple[object, ...]:
    patient = row["id"] or (row["name"] or "").casefold()
    return patient, row["date"], None if patient and row["date"] else PurePosixPath(row["file"]).parent


def visit_content(editor: Editor, rows: Sequence[Mapping[str, Any]], image_id: str, edit: Edit) -> dict[str, Any]:
    """``rows`` are the list's, for the editor's task. The other photos count as they were last saved."""
    own, visits = editor.result(image_id, edit), {row["image"]: _visit_of(row) for row in rows}
    others = [id_ for id_, visit in visits.items() if id_ != image_id and visit == visits.get(image_id)]
    found = {image_id: own}
    for id_ in others if len(others) < MOST_PHOTOS else ():
        with suppress(InputError):
            found[id_] = editor.result(id_, editor.accepted(id_))
    photos = {id_: each for id_, each in found.items() if isinstance(each, TeethResult)}
    return {
        "photos": [
            {"image": id_, "view": each.view.title_words, "file": editor.file_name(id_)} for id_, each in photos.items()
        ],
        "chart": chart_content(visit_chart(list(photos.values()))),
        **{key: getattr(own, key) for key in ("midline_shift", "overbite")},
    }
