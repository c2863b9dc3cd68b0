from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from monai_dental.analysis.analysing import analysed
from monai_dental.analysis.chart import visit_chart
from monai_dental.analysis.relations import relation_words
from monai_dental.anatomy.facts import Facts
from monai_dental.anatomy.teeth import Jaw, other_side
from monai_dental.inferers.numbering import RETAINED, ToothScores, number_teeth
from tests.generated import teeth_result, toy_bite, toy_mask


def values(mask, **facts):
    return {each.id: each.value for each in analysed(teeth_result(mask), Facts(**facts)).measurements}


def words(mask):
    return {each.topic: each.verdict for each in teeth_result(mask).summary}


def right_side(lower_ahead, **options):
    return toy_bite(lower_ahead, teeth=range(-7, 0), **options)


@given(st.integers(-8, 18), st.floats(-180, 180), st.booleans())
def test_a_relation_is_the_same_however_the_photo_lies_and_on_either_side(ahead, degrees, left):
    mask = right_side(ahead).repeat(2, 0).repeat(2, 1)
    other = np.fliplr(
        np.array([fdi and other_side(fdi) if 1 <= fdi % 10 <= 8 and fdi > 10 else 0 for fdi in range(49)], np.uint8)[
            mask
        ]
    )
    assert values(ndimage.rotate(other if left else mask, degrees, order=0)) == pytest.approx(values(mask), abs=0.06)


def test_a_lower_jaw_further_back_is_further_toward_class_ii():
    forward, back = values(right_side(12)), values(right_side(-8))
    # A tile is a premolar's width, but a molar's tile counts as 0.7 of one.
    moved = {"canine-relation": 1, "molar-relation": 3 / 2.7}
    assert {id_: back[id_] - forward[id_] for id_ in back} == pytest.approx(moved, rel=0.3)
    assert forward["canine-relation"] == pytest.approx(0, abs=0.25)


def test_a_relation_is_left_out_with_its_reason():
    result = analysed(teeth_result(right_side(10, missing=[46])), Facts())
    assert [each.id for each in result.measurements] == ["canine-relation"]
    assert result.warnings == ("Molar relation, right: not measured, since the lower right first molar is not seen.",)


def test_an_open_mouth_has_no_relation_but_an_open_bite_has():
    result = analysed(teeth_result(right_side(10, covered=-6)), Facts())
    assert not result.measurements
    assert result.warnings[0] == "Canine relation, right: not measured, since the teeth are not closed."
    assert values(right_side(10, gap=12)).keys() == {"canine-relation", "molar-relation"}


def test_relations_are_worded_in_quarters():
    expected = ["Class I", "half-unit Class II", "full-unit Class II", "quarter-unit Class III"]
    assert list(map(relation_words, (0.1, 0.45, 1.05, -0.2))) == expected


def row_of_discs(step, displaced=0):
    """Ten teeth 40 wide, on a gentle curve."""
    mask, (y, x) = np.zeros((200, 520), np.uint8), np.indices((200, 520))
    for place, fdi in zip(np.arange(10) - 4.5, (45, 44, 43, 42, 41, 31, 32, 33, 34, 35), strict=True):
        mask[np.hypot(x - 260 - step * place, y - 150 + place**2 + displaced * (fdi == 42)) < 20] = fdi
    return mask


def test_gaps_are_spacing_and_a_displaced_tooth_is_irregular():
    even, spaced, displaced = values(row_of_discs(40)), values(row_of_discs(48)), values(row_of_discs(40, 20))
    assert words(row_of_discs(40)) == {"Crowding, lower front teeth": "none"}
    assert spaced["crowding"] - even["crowding"] == pytest.approx(-5 * 8 / 40, abs=0.15)
    assert displaced["irregularity"] - even["irregularity"] == pytest.approx(2 * 20 / 40, abs=0.25)
    assert words(row_of_discs(48)) == {"Crowding, lower front teeth": "spacing"}


@pytest.mark.parametrize(
    ("mask", "flagged", "topics"),
    [
        (right_side(10), 46, ["Molar relation, right"]),
        (right_side(10), 44, []),
        (row_of_discs(40), 32, ["Crowding, lower front teeth"]),
        (toy_bite(0), 31, ["Lower midline", "Overbite"]),
        (toy_bite(0), 25, ["Posterior crossbite"]),
    ],
)
def test_a_verdict_that_rests_on_a_flagged_tooth_says_so(mask, flagged, topics):
    sure = teeth_result(mask)
    teeth = tuple(replace(each, confidence=0.5) if each.fdi == flagged else each for each in sure.teeth)
    summary = analysed(replace(sure, teeth=teeth), Facts()).summary
    assert [each.topic for each in summary if each.verdict.endswith(" (doubtful)")] == topics


def test_one_tooths_width_gives_millimetres_in_its_own_arch():
    found = values(row_of_discs(48), tooth_width=(41, 5.5))
    assert found["crowding-mm"] == pytest.approx(5.5 * found["crowding"], abs=0.15)
    assert "crowding-mm" not in values(row_of_discs(48), tooth_width=(11, 8.5))


def test_a_frontal_view_points_out_a_crossbite_or_an_open_bite():
    usual = toy_bite()
    in_front = usual.copy()
    in_front[40:60, 130:170] = usual[70, 130:170]
    assert "Anterior crossbite" in words(in_front).keys() - words(usual).keys()
    assert "Open bite" in words(toy_bite(gap=10)).keys() - words(usual).keys()
    narrower = np.where(usual > 30, 0, usual)
    narrower[60:, 30:270] = ndimage.zoom(usual[60:], (1, 0.8), order=0)
    assert "Posterior crossbite" in words(usual).keys() - words(narrower).keys()  # These tiles stand edge to edge.


def test_a_retained_tooth_keeps_its_place_beside_its_successor():
    truth = toy_mask()
    truth[np.hypot(*(np.indices(truth.shape) - np.array([76, 90])[:, None, None])) < 7] = 53
    positions = np.where(truth, truth % 10 + 8 * (truth // 10 == 2), 0)
    teeth = np.eye(17)[positions].transpose(2, 0, 1)[1:] * 0.98 + 0.001
    contact = ndimage.maximum_filter(truth, 2) != truth
    found, confidence = number_teeth(ToothScores(1.0 * (truth > 0), 1.0 * contact, teeth), 0.05 + 0.9 * (truth > 50))
    assert [np.bincount(found[truth == fdi]).argmax() for fdi in (12, 13, 53, 14)] == [2, 3, 3 + RETAINED, 4]
    assert confidence[3 + RETAINED] > 0.9
    assert [(each.fdi, each.retained) for each in visit_chart([teeth_result(truth)])[Jaw.UPPER] if each.retained] == [
        (13, 53)
    ]


@pytest.mark.parametrize(("beside", "state"), [(15, "missing"), (13, "not seen"), (55, "not seen")])
def test_a_gap_beside_two_teeth_taken_for_one_or_in_a_child_is_not_called_missing(beside, state):
    mask = toy_mask()
    mask[mask == 15] = 55 if beside == 55 else 15
    mask[mask == 14] = 13 if beside == 13 else 0
    assert visit_chart([teeth_result(mask)])[Jaw.UPPER][4].state == state


def test_a_gap_beside_a_half_hidden_tooth_is_not_called_missing():
    mask = toy_mask(missing=[4])
    rows, columns = np.nonzero(mask == 13)
    mask[rows[::2], columns[::2]] = 0
    assert visit_chart([teeth_result(mask)])[Jaw.UPPER][4].state == "not seen"
