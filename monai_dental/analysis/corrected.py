"""Laying what a person corrected over what the model found."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from monai_dental.analysis.dentition import list_teeth, with_teeth
from monai_dental.anatomy.results import CephResult, Landmark, Placer, Result, Status, TeethResult
from monai_dental.anatomy.teeth import MASK_VALUES


def corrected_landmarks(earlier: Sequence[Landmark], later: Sequence[Landmark]) -> tuple[Landmark, ...]:
    """Two files' landmarks for one film, as one set.

    A point that a person moved or added in either file is kept, and the later move wins. One of the model's that
    either file lacks was removed, unless the later file only adds points.
    """
    before, after = ({each.id: each for each in landmarks} for landmarks in (earlier, later))
    only_adds = not before.keys() & after.keys()
    return tuple(filter(None, (_merged(before.get(id_), after.get(id_), only_adds) for id_ in before | after)))


def _merged(old: Landmark | None, new: Landmark | None, only_adds: bool) -> Landmark | None:
    if new is None:
        return old if old and (only_adds or old.placed_by is Placer.PERSON) else None
    if old is None:
        return None if new.placed_by is Placer.MODEL else new.as_a_persons()
    if new.placed_by:
        return new if new.placed_by is Placer.PERSON or (not old.placed_by and new.is_at((old.x, old.y))) else old
    if new.is_at(old.proposed or (old.x, old.y)):
        return new if new.radius95 and not old.placed_by else old
    return replace(new.as_a_persons(), proposed=old.proposed or (old.x, old.y))


def with_further_points(stored: Any, fresh: CephResult) -> CephResult:
    """A stored correction, and the points that a person gave elsewhere. The model's own stay where they were seen."""
    given = {each.id: each for each in fresh.landmarks if each.placed_by is not Placer.MODEL}
    landmarks = corrected_landmarks(
        stored.landmarks, [*({each.id: each for each in stored.landmarks} | given).values()]
    )
    corrected = stored.corrected or any(each.placed_by is Placer.PERSON for each in landmarks)
    image = fresh.image if fresh.image.spacing_mm or not stored.image.spacing_mm else stored.image
    fresh = replace(
        fresh, patient=fresh.patient or stored.patient, sex=fresh.sex or stored.sex, ruler=fresh.ruler or stored.ruler
    )
    return replace(fresh, image=image, model=stored.model, landmarks=landmarks, corrected=corrected)


def corrected_film(shown: CephResult, sent: Sequence[Landmark]) -> CephResult:
    """A result with the points that a viewer sent back. One that was not moved stays whose it was."""
    before = {each.id: each for each in shown.landmarks}

    def kept(new: Landmark) -> Landmark:
        if (old := before.get(new.id)) and old.is_at((new.x, new.y)):
            return old
        return (
            new
            if new.placed_by is Placer.MODEL
            else replace(new.as_a_persons(), proposed=old.proposed if old else None)
        )

    landmarks = tuple(map(kept, sent))
    removed = not before.keys() <= {each.id for each in sent}
    corrected = shown.corrected or removed or any(each.placed_by is Placer.PERSON for each in landmarks)
    return replace(shown, landmarks=landmarks, corrected=corrected)


def corrected_teeth(shown: TeethResult, mask: np.ndarray) -> TeethResult:
    """A result with a person's mask. A tooth of the same area in the same place stays whose it was."""
    before = {(each.fdi, each.area_px, each.centroid): each for each in shown.teeth}
    teeth = tuple(
        before.get((each.fdi, each.area_px, each.centroid)) or replace(each, status=Status.CHANGED)
        for each in list_teeth(mask, dict.fromkeys(MASK_VALUES, 1.0))
    )
    return replace(with_teeth(shown, mask, teeth), corrected=shown.corrected or teeth != shown.teeth)


def same_marks(one: Result, other: Result) -> bool:
    """Whether two results have the same points or the same mask, whoever placed them."""
    if isinstance(one, CephResult) and isinstance(other, CephResult):
        places = {each.id: (each.x, each.y) for each in other.landmarks}
        return len(places) == len(one.landmarks) and all(
            each.id in places and each.is_at(places[each.id]) for each in one.landmarks
        )
    return isinstance(one, TeethResult) and isinstance(other, TeethResult) and np.array_equal(one.mask, other.mask)  # type: ignore[arg-type]
