import numpy as np
import pytest
import torch

from monai_dental.handlers.calibration import radius_scales, tolerance_limit, widening
from monai_dental.networks.blocks.anchors import ShapeAnchors
from monai_dental.networks.nets.dcelr import UNCALIBRATED_SCALE

NONE, HALF = np.zeros(20, bool), np.arange(20) >= 10


def ratios(films):
    """Errors over sigmas, of which 95 % are under 6."""
    return np.random.default_rng(0).rayleigh(6 / 2.448, (films, 20))


def test_the_tolerance_limit_reaches_its_coverage_nine_times_in_ten():
    coverages = np.array([tolerance_limit(scores) for scores in np.random.default_rng(0).random((2000, 285))])
    assert 0.89 < (coverages >= 0.95).mean() < 0.95
    assert tolerance_limit(np.arange(1.0, 6)) == 5


def test_added_landmarks_do_not_widen_the_others_radii():
    scale, of_added = radius_scales(ratios(30) * np.where(HALF, 8, 1), HALF, 6)
    assert (scale, of_added) == pytest.approx((6, 48), rel=0.15)


def test_one_bad_point_on_one_film_does_not_widen_them_and_bad_films_do():
    one = ratios(1).clip(max=6)
    one[0, 3] = 36
    assert radius_scales(one, NONE, 6)[0] == pytest.approx(6)
    assert 6.5 < radius_scales(3 * ratios(3), NONE, 6)[0] < 9


def test_points_that_nobody_moved_do_not_narrow_them():
    assert radius_scales(ratios(30) / 10, NONE, 6, checked=False)[0] == 6
    assert radius_scales(ratios(30) * 2, NONE, 6, checked=False)[0] > 11


def test_sigmas_count_as_wider_if_only_the_widest_have_grown():
    before = ratios(3)
    assert widening(before, np.where(before > np.quantile(before, 0.8), 2, 1) * before) == pytest.approx(2)
    assert widening(before, before / 2) == 1


@pytest.mark.parametrize(("films", "before"), [(15, 2), (2, UNCALIBRATED_SCALE)])
def test_enough_films_or_a_new_network_set_the_scale_alone(films, before):
    assert radius_scales(ratios(films), NONE, before)[0] == pytest.approx(tolerance_limit(ratios(films).ravel()))


def test_landmarks_that_no_validation_film_has_keep_the_scale():
    assert radius_scales(np.full((3, 20), np.nan), HALF, 6) == (6, 6)


def test_anchors_that_were_saved_without_a_factor_load():
    anchors = ShapeAnchors(3, [2])
    anchors.load_state_dict({"weights": torch.ones(1, 2, 2)})
    assert anchors.radius_factor == 1
