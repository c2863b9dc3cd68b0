"""The released transforms on plain dictionaries, and the functions that list cases."""

from pathlib import Path

import numpy as np
import pytest
import torch
from monai.transforms import Compose

from monai_dental import data, transforms
from tests.release.values import plain

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

IDS = ["S", "N", "Me", "Go"]


@pytest.fixture
def film():
    pixels = torch.arange(48 * 64).view(1, 48, 64)
    image = 120 + 60 * (pixels % 64 / 9).sin() + 50 * (pixels // 64 / 7).cos()
    label = torch.tensor([[20, 12], [46, 10], [44, 38], [np.nan, np.nan]], dtype=torch.float64)
    return {"image": image, "label": label, "spacing": torch.tensor([0.5, 0.25], dtype=torch.float64), "other": 7}


@pytest.fixture
def photo():
    sample = {"image": "inputs/teeth/00.png", "label": "inputs/teeth/00.mask.png"}
    return transforms.LoadToothMaskd()(transforms.LoadDentalImaged(channels=3)(sample))


def draws(transform, sample, count=2):
    transform.set_random_state(3)
    return [transform(sample) for _ in range(count)]


def test_loading(photo, pinned):
    load = transforms.LoadDentalImaged(1)
    pinned(
        {
            "photo": photo,
            "types": [str(photo[key].dtype) for key in ("image", "label", "spacing")],
            "spacing": load({"image": "inputs/ceph/00.png", "spacing": (0.2, 0.1)}),
            "ruler": load({"image": "inputs/teeth/00.png", "ruler": (0, 0, 3, 4, 10)}),
            "chain": Compose([load, transforms.Shrinkd(50)])({"image": "inputs/ceph/00.png", "spacing": (0.2, 0.1)}),
        }
    )


def test_views(film, pinned):
    view, size = transforms.View, (64, 48)
    views = {
        "matrix": view(matrix=np.array([[1, 0, 2.0], [0, 1, -3], [0, 0, 1]]), source=size, size=(30, 20)),
        "linear": view.linear(source=size, size=(30, 20), linear=[[1, 0.2], [0, 0.9]], centre=(25, 20)),
        "identity": view.identity(source=size),
        "resize": view.resize(source=size, size=(32, 32)),
        "fit": view.fit(source=size, size=(32, 32), centre=(30, 20), extent=(20, 30)),
        "around": view.around(source=size, size=(32, 32), points=film["label"].numpy(), zoom=1.2),
        "then": view.turn(source=size, degrees=90, mirror=True).then(other=view.resize((48, 64), (20, 30))),
    }
    pinned(
        {
            name: [
                *(each, each.scale, each.inverse(), each.move(points=film["label"])),
                *(each.resample(film["image"]), each.resample(image=film["image"], mode="bilinear", fill=9)),
            ]
            for name, each in views.items()
        }
    )


def steps():
    return [
        transforms.RandCloseUp(prob=1, most=0.3),
        transforms.RandStretch(amount=0.1),
        transforms.RandRotate(degrees=20, prob=0.9),
        transforms.RandCrop(zoom=(1.1, 1.4), wide_zoom=(1.5, 2), wide_prob=0.5),
        transforms.Resize(size=(40, 32)),
    ]


def test_steps(film, pinned):
    pinned({"views": [step((64, 48), film["label"][:3].numpy(), np.random.RandomState(1)) for step in steps()]})


def test_warps_and_their_view(film, photo, pinned):
    warped = transforms.Warpd(steps=[transforms.Resize((40, 32))], point_keys="label", mask_keys=())(film)
    random = draws(transforms.RandWarpd(steps=steps(), point_keys=["label"], mask_keys=["absent"]), film)
    turned = {**film, "image": film["image"].transpose(1, 2), "label": film["label"].flip(1)}
    assert isinstance(warped["view"], transforms.View)
    pinned(
        {
            "warp": warped,
            "random": random,
            "masks": {"mask": draws(transforms.RandWarpd(steps(), mask_keys="label"), photo)[0]["label"]},
            "back": transforms.Unwarpd(point_keys="label", mask_keys=())(random[0]),
            "shrink": transforms.Shrinkd(longest=20, point_keys="label")(warped),
            "shrink mask": transforms.Shrinkd(longest=50, point_keys=(), mask_keys="label")(photo),
            "mirror": [transforms.Unmirrord("label", ())({**film, "mirrored": each}) for each in (True, False)],
            "upright": transforms.UprightHeadd(landmarks=IDS)(turned),
            "bend": draws(transforms.RandBendd(point_keys="label", prob=1, magnitude=0.02, control_points=4), film),
        },
        slack=0.01,
    )


def test_intensities(film, photo, pinned):
    pinned(
        {
            "standardize": transforms.Standardize()(film["image"]),
            "tone": draws(transforms.RandToned(prob=1), film),
            "colour": draws(transforms.RandColourd(prob=1), photo),
        }
    )


def test_arches(photo, pinned):
    mirrored = {key: photo[key].transpose(1, 2) for key in ("image", "label")}
    turned = draws(transforms.RandTurnArchd(prob=1), photo)
    pinned(
        {
            "upright": [transforms.UprightArchd(turn=turn)(mirrored) for turn in (True, False)],
            "flip": draws(transforms.RandFlipArchd(prob=1), photo, 1),
            "turn": turned,
            "targets": [transforms.ArchTargetsd()(each)["label"] for each in (photo, turned[0])],
        }
    )


def test_cases(film, pinned):
    films = data.landmark_cases(dataset_dir="inputs/ceph", landmarks=[*IDS, "A"], split="all", spacing=1.5)
    photos = data.tooth_cases(dataset_dir=["inputs/teeth", "inputs/teeth"], split="develop")
    images = data.image_cases(dataset_dir="inputs/ceph", output_dir="out", spacing=0.1, sex=None)
    sampler = data.mixing_sampler(cases=photos, shares=[1, 0], samples=20)
    assert {photos[index]["dataset"] for index in sampler} == {0}
    pinned(
        {
            "films": films,
            "photos": photos,
            "images": images,
            "split": plain(data.split_cases(cases=films, folds=3, fold=1)),
            "last": [case["patient"] for case in data.split_cases(films, 3)["validation"]],
            "draws": [len(sampler), len(data.mixing_sampler(photos, None, None))],
            "batch": data.collate_one(batch=[film | {"path": Path("a.png")}]),
        }
    )
