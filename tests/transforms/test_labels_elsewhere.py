"""Labels that are on a GPU, or that come from a cache on disk."""

import numpy as np
import pytest
import torch
from monai import transforms as mt
from monai.data import PersistentDataset

from monai_dental import transforms as dt
from monai_dental.transforms.expected import ExpectedPointsd
from tests.generated import HEAD, toy_mask
from tests.needs import GPU


@pytest.fixture
def out_of_numpys_reach(monkeypatch):
    """Makes a tensor's memory as a GPU's is: NumPy gets it only through ``cpu()``."""
    places = set()

    def refusing(convert):
        def method(tensor, *args, **kwargs):
            if tensor.untyped_storage().data_ptr() in places:
                raise TypeError("can't convert cuda:0 device type tensor to numpy")
            return convert(tensor, *args, **kwargs)

        return method

    for name in ("numpy", "__array__"):
        monkeypatch.setattr(torch.Tensor, name, refusing(getattr(torch.Tensor, name)))
    monkeypatch.setattr(torch.Tensor, "cpu", lambda tensor: tensor.to("cpu", copy=True))
    return lambda tensor: places.add(tensor.untyped_storage().data_ptr()) or tensor


@pytest.mark.parametrize("device", ["cpu", GPU])
@pytest.mark.parametrize(
    "transform",
    [
        dt.RandWarpd([dt.RandCrop((1.3, 2)), dt.StretchTo((32, 32))], point_keys="points", mask_keys="label"),
        dt.RandBendd("points", prob=1, magnitude=0.02, mask_keys="label"),
        dt.UprightHeadd(list(HEAD), point_keys="points"),
        dt.UprightArchd(),
        dt.RandFlipArchd(),
        ExpectedPointsd(list(HEAD), keys="points"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_labels_on_a_gpu_move_as_on_the_cpu(transform, device, out_of_numpys_reach):
    sample = {"image": torch.zeros(3, 120, 150), "label": torch.from_numpy(toy_mask())[None]}
    sample |= {"points": torch.tensor(list(HEAD.values())) / 2, "spacing": torch.ones(2)}
    elsewhere = {key: out_of_numpys_reach(each.to(device, copy=True)) for key, each in sample.items()}
    with pytest.raises(TypeError):
        np.asarray(elsewhere["points"])
    expected, found = (mt.Compose([transform]).set_random_state(0)(each) for each in (sample, elsewhere))
    for key in ("points", "label"):
        assert (found[key].device.type, torch.allclose(found[key].cpu(), expected[key])) == (device, True)


def epochs(cache, *cached):
    chain = mt.Compose([mt.EnsureTyped("image"), *cached, dt.RandWarpd([dt.StretchTo((20, 20))], point_keys="label")])
    dataset = PersistentDataset([{"image": np.zeros((1, 40, 40)), "label": np.array([[9.5, 29.5]])}], chain, cache)
    return (dataset[0]["label"].tolist() for _ in range(2))


def test_a_cache_that_drops_the_images_moves_is_refused(tmp_path):
    points = epochs(tmp_path, mt.Resized("image", (20, 20)))
    assert next(points) == [[4.5, 14.5]]
    with pytest.raises(RuntimeError) as raised:
        next(points)
    assert "PersistentDataset has dropped" in str(raised.value.__cause__)


@pytest.mark.parametrize("cached", [[], [mt.Resized("image", (20, 20)), dt.Warpd([], "label")]])
def test_a_cache_that_drops_no_move_is_used(cached, tmp_path):
    assert list(epochs(tmp_path, *cached)) == [[[4.5, 14.5]]] * 2
