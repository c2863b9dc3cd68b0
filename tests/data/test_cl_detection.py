import json

import numpy as np
import PIL.Image
import pytest

from monai_dental import InputError
from monai_dental.anatomy.landmarks import CL2023_LANDMARKS
from monai_dental.data import landmark_cases


@pytest.fixture
def download(shared, tmp_path, monkeypatch):
    """The organisers' example points for two films, with a stack of their form."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    stack = np.zeros((2, 24, 28, 3), np.uint8)
    stack[0, :24, :19], stack[1, :20, :28] = 50, 200
    header = "NDims = 3\nDimSize = 28 24 2\nElementNumberOfChannels = 3\nElementType = MET_UCHAR\n"
    for name in ("images", "labels"):
        (tmp_path / "cl" / name).mkdir(parents=True)
    (tmp_path / "cl/images/train-stack.mha").write_bytes(
        f"{header}ElementDataFile = LOCAL\n".encode() + stack.tobytes()
    )
    content = json.loads((shared / "formats" / "cl_detection_2023.json").read_text())
    for each in content["points"]:
        each["scale"] = (0.1, "0.125")[each["point"][2] - 1]

    def write():
        (tmp_path / "cl/labels/train-gt.json").write_text(json.dumps(content))
        return tmp_path / "cl"

    return content["points"], write


def test_the_stack_gives_its_films_without_their_padding(download):
    points, write = download
    first, second = landmark_cases(write(), ["N", "S", "UMT"])
    assert [(case["spacing"], case["split"]) for case in (first, second)] == [(0.1, "train"), (0.125, "train")]
    assert np.array_equal(first["label"], [points[1]["point"][:2], points[0]["point"][:2], [np.nan] * 2], True)
    films = [np.array(PIL.Image.open(case["image"])) for case in (first, second)]
    assert [(film.shape, film.min(), film.max()) for film in films] == [((24, 19), 50, 50), ((20, 28), 200, 200)]


def test_menton_and_gnathion_are_told_apart_by_their_places(download):
    points, write = download
    before = landmark_cases(write(), CL2023_LANDMARKS)[0]["label"]
    points[7]["name"], points[8]["name"] = 9, 8
    assert np.array_equal(landmark_cases(write(), CL2023_LANDMARKS)[0]["label"], before)
    assert before[7, 0] < before[8, 0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"name": 39}, "not one of 1 to 38"), ({"name": 2}, "given twice"), ({"point": [5, 5, 0]}, "films 1 to 2")],
)
def test_a_wrong_point_is_named(change, cause, download):
    points, write = download
    points[0] |= change
    with pytest.raises(InputError, match=f"train-gt.json: .*{cause}"):
        landmark_cases(write(), CL2023_LANDMARKS)
