"""Laying what a person corrected over what the model found."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from monai_dental.analysis.dentition import list_teeth, with_teeth
from monai_dental.anatomy.results import Landmark, Placer, TeethResult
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


def corrected_teeth(result: TeethResult, mask: np.ndarray) -> TeethResult:
    """A result with a person's mask. A tooth whose outline is still the model's keeps its confidence."""
    unchanged = {each.fdi: each for each in result.teeth if np.array_equal(mask == each.fdi, result.mask == each.fdi)}
    teeth = list_teeth(mask, dict.fromkeys(MASK_VALUES, 1.0))
    teeth = tuple(unchanged.get(each.fdi, each) for each in teeth)
    changed = teeth != result.teeth or len(unchanged) < len(teeth)
    return replace(with_teeth(result, mask, teeth), corrected=result.corrected or changed)
