"""From what a network says of a bite or a child, to a result."""

import numpy as np
import pytest
import torch
from monai.data import MetaTensor
from scipy import ndimage

from monai_dental import InputError
from monai_dental.analysis.dentition import DOUBTFUL_BELOW
from monai_dental.anatomy.teeth import DENTITION, MASK_VALUES, Jaw, other_side, position_of
from monai_dental.inferers.arch_prediction import ArchPrediction
from monai_dental.inferers.numbering import ToothScores, number_teeth
from monai_dental.postprocessing import TeethResultd
from monai_dental.transforms import ArchTargetsd
from tests.generated import toy_bite, toy_mask

SLOTS = np.array(
    [position_of(fdi, True) + 16 * (DENTITION[fdi].jaw is Jaw.LOWER) if fdi in DENTITION else 0 for fdi in MASK_VALUES]
)


def test_each_row_is_numbered_in_order_even_where_a_tooth_is_mistaken():
    truth = SLOTS[toy_bite(7, missing=[24])]
    believed = np.where(truth == SLOTS[42], SLOTS[43], truth)
    teeth = np.stack([0.75 * (believed == slot) + 0.2 * (truth == slot) + 0.05 / 32 for slot in range(1, 33)])
    contact = ndimage.maximum_filter(truth, 3) > ndimage.minimum_filter(np.where(truth, truth, 99), 3)
    positions, confidence = number_teeth(ToothScores(1.0 * (truth > 0), 1.0 * contact, teeth))
    assert (positions == truth).mean() > 0.995
    assert min(confidence, key=confidence.get) == SLOTS[42]


@pytest.fixture
def result_of(teeth):
    def run(mask, deciduous=0.99, lower=0.0, five_views=True, **stated):
        bite, numbers = mask.shape[1] == 300, np.unique(mask)[1:].tolist()
        slots = SLOTS if bite else np.array([position_of(fdi) if fdi in DENTITION else 0 for fdi in MASK_VALUES])
        confidence, odds = np.full((2, 32 if bite else 16), np.nan)
        confidence[slots[numbers] - 1], odds[slots[numbers] - 1] = 0.9, [deciduous * (fdi > 50) for fdi in numbers]
        prediction = ArchPrediction.of(
            **{"positions": slots[mask][None], "matrix": np.eye(3), "input_size": mask.shape[::-1], "entropy": 0},
            **{"confidence": confidence, "jaws": [1 - lower, lower], "arch_confidence": 1.0 - bite, "quarter_turns": 0},
            **({"bite_confidence": float(bite), "deciduous": odds} if five_views else {}),
        )
        image = MetaTensor(255 * torch.rand(3, *mask.shape))
        return TeethResultd(teeth.root, 0.5, 2)({"image": image, "pred": prediction, **stated})["result"]

    return run


def numbers(result):
    return {each.fdi for each in result.teeth}


def test_deciduous_teeth_are_numbered_as_such_or_the_doubt_is_told(result_of):
    mask = toy_bite(deciduous=[3, 4, 5])
    sure, unsure, adult = (result_of(mask, odds) for odds in (0.95, 0.65, 0.3))
    assert (sure.dentition, sure.warnings, numbers(sure)) == ("mixed", (), set(np.unique(mask)[1:]))
    assert (unsure.dentition, max(numbers(unsure)), "cannot tell" in unsure.warnings[0]) == (None, 46, True)
    assert max(each.confidence for each in unsure.teeth if 3 <= each.fdi % 10 <= 5) < DOUBTFUL_BELOW
    assert (adult.dentition, adult.warnings, max(numbers(adult))) == ("permanent", (), 46)


def test_the_age_settles_a_doubt_but_not_what_is_plain(result_of):
    mask = toy_bite(deciduous=[4, 5])
    found = [result_of(mask, odds, age=age) for odds, age in ((0.4, 7), (0.65, 25), (0.99, 25))]
    assert [(each.dentition, each.warnings) for each in found] == [("mixed", ()), ("permanent", ()), ("mixed", ())]


def test_a_stated_dentition_decides(result_of):
    mask = toy_bite(teeth=range(-5, 5), deciduous=[4, 5])
    found = {each: numbers(result_of(mask, 0.65, dentition=each)) for each in ("permanent", "mixed", "deciduous")}
    assert (max(found["permanent"]), min(found["deciduous"]), found["mixed"]) == (45, 51, set(np.unique(mask)[1:]))
    assert "stated as deciduous" in result_of(toy_bite(), dentition="deciduous").warnings[0]


def test_a_side_stated_against_its_looks_was_taken_in_a_mirror(result_of):
    mask = toy_bite(teeth=range(-6, 1))
    found, stated = result_of(mask), result_of(mask, stated_view="left")
    assert [(each.view, each.jaw, each.mirrored) for each in (found, stated)] == [
        ("right", "both", False),
        ("left", "both", True),
    ]
    assert (numbers(stated), "mirror" in stated.warnings[0]) == (set(map(other_side, numbers(found))), True)


def test_a_frontal_view_heeds_a_mirror_only_with_its_view(result_of):
    assert not result_of(toy_bite(), mirrored=True).mirrored
    assert result_of(toy_bite(), mirrored=True, stated_view="frontal").mirrored
    assert result_of(toy_bite(teeth=range(6)), mirrored=True).mirrored


def test_a_jaw_in_doubt_or_out_of_place_is_told(result_of):
    assert "not sure that this is the upper jaw" in result_of(toy_mask(), lower=0.2).warnings[0]
    assert result_of(toy_mask(), lower=0.2, stated_view="upper").warnings == ()
    assert "not the upper jaw alone" in result_of(toy_bite(), jaw="upper").warnings[0]


def test_a_bundle_of_occlusal_views_says_that_it_has_no_others(result_of):
    result = result_of(toy_mask(), five_views=False)
    assert (result.view, result.dentition, result.warnings) == ("upper", None, ())
    with pytest.raises(InputError, match="only occlusal"):
        result_of(toy_mask(), five_views=False, stated_view="frontal")


def test_targets_hold_both_jaws_and_dentitions():
    mask, targets = MetaTensor(torch.tensor(toy_bite(deciduous=[5]))[None]), ArchTargetsd(five_views=True)
    sample = targets({"label": mask})
    assert sample["label"][:, 30, 55].tolist() == [13, 0, 3, 3, 0]  # Tooth 55, in an upright bite.
    assert sample["label"][1, 59:61, 55].tolist() == [1, 1]
    assert torch.equal(targets.inverse(sample)["label"], mask)
    assert ArchTargetsd()({"label": mask})["label"].amax((1, 2)).tolist() == [0, 0, 3]
