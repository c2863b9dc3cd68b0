import numpy as np

from monai_dental.anatomy.teeth import Jaw
from monai_dental.data.photo_sets import Box
from monai_dental.inferers.numbering import Candidates
from scripts.constrained_numbering import SeenTeeth, is_consistent, number_patient


def lower_row(believed, *boxes):
    """Touching teeth, 10 pixels each, from the midline back. The model takes them for permanent, at these places."""
    count = len(believed)
    beliefs = 0.002 + 0.968 * np.eye(16)[np.array(believed) - 1]
    centres = np.column_stack([10 * np.arange(count) + 5, np.full(count, 5)])
    labels, ones = np.arange(1, count + 1).repeat(10)[None].repeat(10, axis=0), np.ones(count)
    teeth = Candidates(labels, beliefs, ones, ones, centres, 5 * ones, [np.arange(count)])
    boxes = [Box(kind, (10 * index, 0, 10 * index + 10, 10)) for index, kind in boxes]
    return SeenTeeth(teeth, 0.02 * ones, (Jaw.LOWER,), boxes)


def numbered(photo):
    (numbers,) = number_patient([photo])
    return [numbers[index].fdi for index in sorted(numbers)], is_consistent(photo, numbers)


def test_a_deciduous_box_renumbers_the_molars_behind_it():
    assert numbered(lower_row([1, 2, 3, 4, 6, 7], (4, "deciduous")))[0] == [31, 32, 33, 34, 75, 36]


def test_an_adult_keeps_the_models_numbers():
    assert numbered(lower_row(range(1, 8), (5, "permanent"))) == (list(range(31, 38)), True)


def test_a_photo_whose_box_cannot_be_right_is_not_kept():
    assert numbered(lower_row(range(1, 8), (6, "deciduous"))) == (list(range(31, 38)), False)
