import csv

import numpy as np
import PIL.Image
import pytest
import torch

from monai_dental import CephModel, RefusedError, analyze, save
from monai_dental.analysis.conventions import without_offsets
from monai_dental.anatomy.landmarks import CL2023_LANDMARKS
from monai_dental.anatomy.results import Reorientation
from monai_dental.bundle.extending import carried_over
from monai_dental.bundle.locate import read_config
from monai_dental.bundle.provenance import image_key, training_images
from monai_dental.bundle.writing import SHARED_SETTINGS
from monai_dental.data import landmark_cases

MM = 0.2


@pytest.fixture(scope="module")
def tracing():
    return CephModel("ceph_tracing", "cpu")


@pytest.fixture(scope="module")
def whole(tracing, shared):
    """A validation film at 0.2 mm per pixel, and its result."""
    film = PIL.Image.open(shared / "isbi2015" / "images" / "152.jpg").convert("L").reduce(2)
    return film, tracing.predict(film, spacing=MM, sex="female")


def points(result, offset=(0, 0)):
    return {each.id: np.add((each.x, each.y), offset) for each in result.landmarks}


def moved_mm(found, expected):
    return MM * np.mean([np.linalg.norm(found[id_] - expected[id_]) for id_ in found.keys() & expected.keys()])


def test_it_finds_38_points_and_every_analysis(whole, shared, tmp_path):
    for name in ("images/152.jpg", "400_junior/152.txt", "400_senior/152.txt"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).symlink_to(shared / "isbi2015" / name)
    (case,), result = landmark_cases(tmp_path, CL2023_LANDMARKS[:19], "all"), whole[1]
    assert tuple(points(result)) == CL2023_LANDMARKS
    label = without_offsets(dict(zip(CL2023_LANDMARKS, case["label"] @ [0.5, 0.5j], strict=False)), "isbi")
    assert moved_mm(points(result), {id_: (each.real, each.imag) for id_, each in label.items()}) < 1.5
    assert {"U1-SN", "IMPA", "Wits", "nasolabial", "Co-Gn"} <= {each.id for each in result.measurements}


def test_it_was_not_trained_on_the_validation_or_test_films(tracing, shared):
    seen = training_images(tracing.root)
    films = {int(key.removeprefix("isbi2015/")) for key in seen if key.startswith("isbi2015/")}
    assert films == {*range(1, 151), *range(181, 301)}
    for row in csv.DictReader((shared / "aariz" / "index.csv").read_text().splitlines()):
        key = image_key({"image": shared / "aariz" / "images" / f"{row['film']}.webp"})
        assert (key in seen) == (row["split"] == "train")


def test_a_film_without_its_chin_leaves_those_points_out(tracing, whole, tmp_path):
    film, before = whole[0], points(whole[1])
    result = tracing.predict(film.crop((0, 0, film.width, round(before["Pog"][1]) - 10)), spacing=MM)
    assert {"Me", "sMe"} <= set(result.outside) == before.keys() - points(result).keys()
    assert moved_mm(points(result), before) < 0.6
    assert {"SNA", "FMA"} & {each.id for each in result.measurements} == {"SNA"}
    for path in save(result, tmp_path / "cut", formats=["json", "mrk"]):
        assert any("outside the film" in warning and "sMe" in warning for warning in analyze(path).warnings)


def test_a_film_without_the_back_of_the_skull(tracing, whole):
    film, before = whole[0], points(whole[1])
    rear = round(before["Bo"][0]) + 30
    result = tracing.predict(film.crop((rear, 0, *film.size)))
    assert result.outside == ("Bo",)
    assert moved_mm(points(result, (rear, 0)), before) < 0.6


def test_a_mirrored_film_is_turned_round(tracing, whole):
    result = tracing.predict(whole[0].transpose(PIL.Image.Transpose.FLIP_LEFT_RIGHT))
    assert result.corrections == Reorientation(mirrored=True)
    unmirrored = {id_: (whole[0].width - 1 - x, y) for id_, (x, y) in points(result).items()}
    assert moved_mm(unmirrored, points(whole[1])) < 0.3


def test_an_imitated_frontal_film_is_refused(tracing, whole):
    half = np.array(whole[0])[:, 200:560]
    with pytest.raises(RefusedError, match="not look like"):
        tracing.predict(np.hstack([half, np.fliplr(half)]))


def test_its_configs_define_one_model_that_can_be_scripted(tracing):
    training, inference = (read_config(tracing.root, name) for name in ("train", "inference"))
    assert [training[key] for key in SHARED_SETTINGS] == [inference[key] for key in SHARED_SETTINGS]
    image = torch.randn(1, 1, 96, 96)
    with torch.no_grad():
        assert torch.allclose(torch.jit.script(tracing._network)(image), tracing._network(image), atol=1e-2)


def test_its_training_starts_from_the_19_point_model(tracing, ceph):
    old, new = (read_config(model.root, "train") for model in (ceph, tracing))
    weights = carried_over(ceph._network.state_dict(), old, new)
    assert {name: each.shape for name, each in weights.items()} == {
        name: each.shape for name, each in tracing._network.state_dict().items()
    }
    assert torch.equal(weights["dense_head.weight"][:19], ceph._network.dense_head.weight)
