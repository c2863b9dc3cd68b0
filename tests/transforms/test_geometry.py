import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from monai.data import MetaTensor
from monai.transforms import Compose

from monai_dental.anatomy.arch import orient_arch, tooth_centres
from monai_dental.anatomy.teeth import Jaw
from monai_dental.networks.nets.teethseg import LOWER, NO_ARCH, TURNED
from monai_dental.transforms import (
    ArchTargetsd,
    RandBendd,
    RandCrop,
    RandFlipArchd,
    RandStretch,
    RandTurn,
    RandTurnArchd,
    RandWarpd,
    Shrinkd,
    StretchTo,
    UprightArchd,
    UprightHeadd,
    View,
    Warpd,
)
from monai_dental.transforms.labels import smooth_labels
from tests.generated import HEAD, toy_mask

seeds = st.integers(0, 9999)


def spots(seed):
    """A sample with one Gaussian spot in each channel, and a missing point."""
    points = np.random.default_rng(seed).uniform(-12, 12, (3, 2)) + np.array([(50, 40), (110, 45), (80, 90)])
    ys, xs = np.indices((130, 170))
    image = 255 * np.exp(-((xs - points[:, 0, None, None]) ** 2 + (ys - points[:, 1, None, None]) ** 2) / 12)
    return {"image": torch.tensor(image).float(), "label": torch.tensor(np.vstack([points, [np.nan] * 2]))}


def centres(image):
    weights = image.numpy() * (image.numpy() > 2)
    return np.array([[(each * index).sum() / each.sum() for index in np.indices(each.shape)[::-1]] for each in weights])


@given(seeds, st.integers(40, 200), st.integers(40, 200))
def test_points_move_with_the_image_and_come_back_exactly(seed, width, height):
    sample = spots(seed)
    warp = Warpd([RandStretch(0.2), RandTurn(180), RandCrop((2.2, 2.6)), StretchTo((width, height))], "label")
    warp.R = np.random.RandomState(seed)
    chain = Compose([Shrinkd(150, "label"), warp])
    warped = chain(sample)
    assert warped["image"].shape == (3, height, width)
    inside = (np.abs(warped["label"][:3].numpy() / (width, height) - 0.5) < 0.42).all(axis=1)
    assert np.abs(centres(warped["image"]) - warped["label"][:3].numpy())[inside].max() < 0.15
    restored = chain.inverse(warped)
    assert np.allclose(restored["label"], sample["label"], atol=1e-9, equal_nan=True)
    assert restored["image"].shape == sample["image"].shape


@given(seeds)
def test_the_tightest_crop_keeps_every_landmark(seed):
    warp = RandWarpd([RandTurn(30), RandCrop((1, 1.05)), StretchTo((64, 48))], "label").set_random_state(seed)
    points = warp(spots(seed))["label"][:3].numpy()
    assert ((points >= -0.5) & (points <= (63.5, 47.5))).all()


@given(seeds)
def test_bending_carries_the_points(seed):
    sample = spots(seed)
    bent = RandBendd("label", prob=1, magnitude=0.015).set_random_state(seed)(sample)
    assert np.abs(centres(bent["image"]) - bent["label"][:3].numpy()).max() < 0.3  # Bending skews a spot.
    assert (bent["label"] - sample["label"])[:3].abs().max() > 0.3
    assert bent["label"][3].isnan().all()


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirror", [False, True])
def test_quarter_turns_are_exact(turns, mirror):
    image = torch.arange(35.0).view(1, 5, 7)
    expected = image.rot90(-turns, (1, 2))
    assert torch.equal(
        View.turn((7, 5), 90 * turns, mirror).resample(image, "nearest"), expected.flip(2) if mirror else expected
    )


def test_the_working_copy_has_square_pixels_and_knows_their_size():
    image = MetaTensor(torch.zeros(1, 100, 400), affine=torch.diag(torch.tensor([0.2, 0.1, 1, 1], dtype=torch.float64)))
    sample = {"image": image, "spacing": torch.tensor([0.1, 0.2])}
    shrunk = Shrinkd(200)(sample)
    assert shrunk["image"].shape == (1, 100, 200)
    assert shrunk["spacing"].tolist() == pytest.approx([0.2, 0.2])


def arch_sample(mask):
    label = torch.tensor(mask.copy())[None]
    return {"image": (label > 0).float(), "label": label}


def test_a_flip_swaps_left_and_right_labels():
    flipped = RandFlipArchd(prob=1)(arch_sample(toy_mask(Jaw.LOWER, missing=[3])))
    teeth = tooth_centres(flipped["label"][0].numpy())
    assert 33 in teeth
    assert 43 not in teeth
    assert orient_arch(teeth) == (False, 0)
    assert torch.equal(flipped["image"] > 0, flipped["label"] > 0)


def test_a_turned_mirror_photo_is_set_upright_with_its_numbers_kept():
    mask = toy_mask(missing=[3])
    assert np.array_equal(UprightArchd()(arch_sample(np.rot90(np.fliplr(mask))))["label"][0], mask)


def test_targets():
    mask = np.zeros((12, 12), np.uint8)
    mask[4:8, :6], mask[4:8, 6:] = 41, 31
    positions, contacts, view = ArchTargetsd()(arch_sample(mask))["label"]
    assert positions[5].tolist() == [9] * 6 + [1] * 6
    assert contacts[5].tolist() == [0] * 4 + [1] * 4 + [0] * 4
    assert (view == LOWER).all()
    assert (ArchTargetsd()(RandTurnArchd(prob=1)(arch_sample(mask)))["label"][2] == TURNED).all()
    assert (ArchTargetsd()(arch_sample(0 * mask))["label"][2] == NO_ARCH).all()


def test_enlarged_labels_keep_their_place_and_area():
    mask, view = toy_mask(), View.resize((150, 120), (750, 600))
    large = smooth_labels(mask, view)
    for fdi, centre in tooth_centres(mask).items():
        assert np.abs(tooth_centres(large)[fdi] - view.move(centre)).max() < 1
        assert (large == fdi).sum() == pytest.approx(25 * (mask == fdi).sum(), rel=0.04)


@given(st.integers(0, 3), st.booleans())
def test_a_labelled_film_is_turned_upright(quarters, mirrored):
    image, points = torch.rand(1, 220, 200), np.array([*HEAD.values()], float)
    points[3] = np.nan
    view = View.turn((200, 220), 90 * quarters, mirrored)
    upright = UprightHeadd(list(HEAD))({"image": view.resample(image), "label": view.move(points)})
    assert np.allclose(upright["label"], points, equal_nan=True)
    assert torch.allclose(upright["image"], image, atol=1e-3)
