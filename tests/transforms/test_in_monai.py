"""Our transforms among MONAI's own."""

import inspect

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from monai import transforms as mt
from monai.data import DataLoader, Dataset, MetaTensor, decollate_batch

from monai_dental import postprocessing, transforms
from monai_dental.transforms import (
    ArchTargetsd,
    RandBendd,
    RandColourd,
    RandCrop,
    RandFlipArchd,
    RandToned,
    RandTurn,
    RandTurnArchd,
    RandWarpd,
    StretchTo,
    UprightArchd,
    Warpd,
)
from tests.generated import toy_mask
from tests.transforms.test_geometry import centres, spots

seeds = st.integers(0, 9999)


def test_the_names_follow_monais_conventions():
    assert not set(transforms.__all__) & set(dir(mt))
    for kind in (getattr(module, name) for module in (transforms, postprocessing) for name in module.__all__):
        if kind.__name__.endswith("d"):
            assert issubclass(kind, mt.MapTransform)
            assert {"keys", "allow_missing_keys"} <= inspect.signature(kind).parameters.keys()
            assert issubclass(kind, mt.Randomizable) == kind.__name__.startswith("Rand")


@pytest.mark.parametrize("transform", [RandToned(keys="a"), RandColourd(keys="a"), Warpd([], keys="a")])
def test_a_missing_key_is_an_error_unless_allowed(transform):
    with pytest.raises(KeyError):
        transform({"image": torch.rand(3, 8, 8)})
    transform.allow_missing_keys = True
    assert transform({"other": 1}) == {"other": 1}


def test_every_image_gets_the_same_draw():
    image, keys = 255 * torch.rand(3, 32, 32), ["a", "b"]
    chain = [RandWarpd([RandTurn(30)], keys=keys), RandBendd((), 1, 0.02, keys=keys)]
    found = mt.Compose([*chain, RandToned(keys=keys), RandColourd(keys=keys)])({"a": image, "b": image})
    assert torch.equal(found["a"], found["b"])


def mixed(seed):
    ours = {"keys": "xray", "point_keys": "points"}
    chain = [
        mt.RandFlipd("xray", prob=0.5, spatial_axis=seed % 2),
        mt.Resized("xray", (150, 140), mode="bilinear"),
        RandWarpd([RandTurn(40), RandCrop((2.2, 2.6)), StretchTo((120, 130))], **ours),
        mt.RandRotate90d("xray", prob=0.5),
        RandBendd(prob=0.5, magnitude=0.005, **ours),
        mt.SpatialPadd("xray", (141, 150)),
        Warpd([], **ours),
    ]
    return mt.Compose(chain).set_random_state(seed)


@given(seeds)
def test_points_follow_both_kinds_of_transform_and_invertd_brings_all_back(seed):
    given, chain = spots(seed), mixed(seed)
    chain.transforms[2]._fill = lambda: 0
    batch = next(iter(DataLoader(Dataset([{"xray": given["image"], "points": given["label"]}], chain))))
    (sample,) = decollate_batch(batch)
    assert np.abs(centres(sample["xray"].as_tensor()) - sample["points"][:3].numpy()).max() < 0.3

    sample["found"] = MetaTensor(torch.cat([sample["points"].as_tensor(), torch.ones(4, 3)], dim=1))
    back = mt.Invertd(["xray", "found"], chain, ["xray", "points"], nearest_interp=False)(sample)
    assert np.allclose(back["found"][:, :2], given["label"], atol=0.01, equal_nan=True)
    assert back["xray"].shape == given["image"].shape
    assert np.abs(centres(back["xray"].as_tensor()) - given["label"][:3].numpy()).max() < 0.3


@given(seeds, st.integers(0, 3), st.booleans())
def test_an_arch_comes_back_with_its_own_numbers(seed, turns, mirror):
    mask = torch.tensor(np.rot90(toy_mask(missing=[3])[:, :: -1 if mirror else 1], turns).copy())[None]
    chain = mt.Compose([UprightArchd(), RandFlipArchd(0.5), RandTurnArchd(0.5), ArchTargetsd()]).set_random_state(seed)
    sample = chain({"image": MetaTensor(mask.float()), "label": MetaTensor(mask)})
    back = chain.inverse(sample)
    assert torch.equal(back["label"].as_tensor(), mask)
    assert torch.equal(back["image"].as_tensor(), mask.float())
    assert np.allclose(back["image"].affine, np.eye(4))
