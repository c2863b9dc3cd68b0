"""What annotation tools export, and which image each label is for."""

import json
import unicodedata
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from monai_dental import InputError, analyze
from monai_dental.data import landmark_cases, tooth_cases
from monai_dental.io.images.files import read_image
from monai_dental.io.teeth.labels import read_tooth_label

WIDTH, HEIGHT = 40, 20
#: From the image's corner, as the tools count.
SQUARE, POINTS = [(10, 5), (20, 5), (20, 15), (10, 15)], {"S": (10.5, 5.5), "Nasion": (30.5, 4.5)}


def put(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, int):
            PIL.Image.new("L", (WIDTH, HEIGHT), content).save(path)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content))


def shares(points, whole=1):
    return [[whole * x / WIDTH, whole * y / HEIGHT] for x, y in points]


def coco(names, teeth=(11,), **shape):
    shape = shape or {"segmentation": [np.ravel(SQUARE).tolist()]}
    return {
        "images": [{"id": id_, "file_name": name, "width": WIDTH, "height": HEIGHT} for id_, name in enumerate(names)],
        "categories": [{"id": id_, "name": f"{fdi}", "keypoints": [*POINTS, "A"]} for id_, fdi in enumerate(teeth)],
        "annotations": [{"image_id": id_, "category_id": id_, **shape} for id_ in range(len(names))],
    }


def cvat(shapes):
    return f'<annotations><image name="a.png" width="{WIDTH}" height="{HEIGHT}">{shapes}</image></annotations>'


def label_studio(kind, *values):
    regions = [{"type": kind, "value": each, "original_width": WIDTH, "original_height": HEIGHT} for each in values]
    annotations = [{"result": regions}, {"result": regions, "was_cancelled": True}]
    return [{"data": {"img": "/data/upload/3/0a1b2c3d-a.png"}, "annotations": annotations}]


def yolo(*numbers):
    return " ".join(map(str, numbers))


def teeth_in(folder):
    """The mask of each labelled image."""
    return {
        Path(case["image"]).relative_to(folder).as_posix(): read_tooth_label(
            Path(case["label"]), case["listed_as"], read_image(case["image"]).info
        )
        for case in tooth_cases(str(folder))
    }


@pytest.mark.parametrize(
    "files",
    [
        {"labels/a.txt": yolo(1, *np.ravel(shares(SQUARE))), "data.yaml": "names: {0: '21', 1: 11}"},
        {"labels/a.txt": yolo(1, *np.ravel(shares(SQUARE))), "classes.txt": "21\r\n11\r\n"},
        {"annotations.xml": cvat('<polygon label="11" points="10,5;20,5;20,15;10,15"/>')},
        {"export.json": label_studio("polygonlabels", {"points": shares(SQUARE, 100), "polygonlabels": ["11"]})},
    ],
)
def test_every_tools_outline_is_the_same_mask(files, tmp_path, caplog):
    put(tmp_path / "coco", {"images/a.png": 0, "all.json": coco(["a.png"])})
    put(tmp_path / "other", {"images/a.png": 0, **files})
    expected, found = (teeth_in(tmp_path / name)["images/a.png"] for name in ("coco", "other"))
    assert (np.array_equal(found, expected), expected[10, 15], expected[10, 25], caplog.text) == (True, 11, 0, "")


POSE = {
    "labels/a.txt": yolo(0, 0.5, 0.5, 1, 1, *np.ravel([[*each, 2] for each in shares(POINTS.values())]), 0.5, 0.5, 0),
    "data.yaml": "names: [head]\nkpt_shape: [3, 3]\nkpt_names: {0: [S, Nasion, A]}",
}


@pytest.mark.parametrize(
    "files",
    [
        POSE,
        {"all.json": coco(["a.png"], keypoints=[*POINTS["S"], 2, *POINTS["Nasion"], 1, 9, 9, 0])},
        {"all.xml": cvat("".join(f'<points label="{name}" points="{x},{y}"/>' for name, (x, y) in POINTS.items()))},
        {
            "export.json": label_studio(
                "keypointlabels",
                *(
                    {"x": x, "y": y, "keypointlabels": [name]}
                    for name, (x, y) in zip(POINTS, shares(POINTS.values(), 100), strict=True)
                ),
            )
        },
    ],
)
def test_every_tools_points_are_the_same_pixels(files, tmp_path):
    put(tmp_path, {"images/a.png": 0, **files})
    (case,) = landmark_cases(tmp_path, ["S", "N", "A"])
    assert np.allclose(case["label"], [[10, 5], [30, 4], [np.nan, np.nan]], equal_nan=True)
    result = analyze(tmp_path / next(iter(files)), image=tmp_path / "images/a.png")
    assert np.allclose([(each.x, each.y) for each in result.landmarks], [[10, 5], [30, 4]])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": yolo(0, *np.ravel(shares(SQUARE)))}, "no data.yaml or classes.txt"),
        ({"a.txt": yolo(0, 0.5, 0.5, 0.1, 0.1), "classes.txt": "11"}, "tooth 11 is a box; export polygons"),
        ({"all.json": coco(["a.png"], segmentation={"counts": "0"})}, "run-length mask; export polygons"),
        ({"all.xml": "<annotations><track/></annotations>"}, 'export "CVAT for images"'),
        ({"all.json": [{"annotation_id": 1}]}, "JSON-MIN; export JSON"),
    ],
)
def test_an_export_that_is_not_read_says_what_to_export(files, cause, tmp_path):
    put(tmp_path, {"a.png": 0, **files})
    with pytest.raises(InputError, match=cause):
        teeth_in(tmp_path)


@pytest.mark.parametrize(
    ("labels", "teeth"),
    [
        ({"all.json": coco(["ilse/upper.png"])}, {"ilse": 11}),
        ({"all.json": coco(["jonas\\upper.png", "ilse\\upper.png"], (21, 11))}, {"ilse": 11, "jonas": 21}),
        ({"masks/ilse/upper.png": 11, "masks/jonas/upper.png": 21}, {"ilse": 11, "jonas": 21}),
        ({"masks/jonas/upper.png": 21}, {"jonas": 21}),
    ],
)
def test_a_label_is_not_given_to_a_namesake(labels, teeth, tmp_path, caplog):
    put(tmp_path, {"images/ilse/upper.png": 0, "images/jonas/upper.png": 0, **labels})
    assert {name.split("/")[1]: mask.max() for name, mask in teeth_in(tmp_path).items()} == teeth
    assert ("Passed over 1 (it has no label)" in caplog.text) == (len(teeth) == 1)


def test_a_label_that_fits_two_images_is_an_error(tmp_path):
    put(tmp_path, {"ilse/upper.png": 0, "jonas/upper.png": 0, "all.json": coco(["upper.png"])})
    with pytest.raises(InputError, match="could be the label of"):
        teeth_in(tmp_path)


def test_accents_pair_however_they_are_encoded(tmp_path):
    put(tmp_path, {unicodedata.normalize("NFD", "Zoë.png"): 0, "Zoë.csv": "id,x,y\nS,3,4"})
    assert [case["label"].tolist() for case in landmark_cases(tmp_path, ["S"])] == [[[3, 4]]]
