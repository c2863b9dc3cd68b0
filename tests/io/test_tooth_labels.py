import json

import nrrd
import numpy as np
import PIL.Image
import pytest

from monai_dental import InputError
from monai_dental.anatomy.images import ImageInfo
from monai_dental.data import tooth_cases
from monai_dental.io.images.nrrd import write_segmentation
from monai_dental.io.teeth.labels import read_tooth_label
from tests.generated import toy_mask

SIZE = ImageInfo(150, 120)
SQUARE = [[10, 20], [30, 20], [30, 50], [10, 50]]


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA", "I;16"])
def test_masks(mode, tmp_path):
    PIL.Image.fromarray(toy_mask()).convert(mode).save(tmp_path / "m.png")
    assert np.array_equal(read_tooth_label(tmp_path / "m.png", "a.jpg", SIZE), toy_mask())


@pytest.mark.parametrize(
    ("mask", "cause"),
    [
        (toy_mask()[:100], "150 x 100"),
        (np.minimum(toy_mask(), 1), "value 1 is not the FDI"),
        (np.where(toy_mask() == 11, 31, toy_mask()), "both jaws"),
        (np.dstack([toy_mask(), toy_mask(), 0 * toy_mask()]), "in colour"),
    ],
)
def test_wrong_masks(mask, cause, tmp_path):
    PIL.Image.fromarray(mask).save(tmp_path / "m.png")
    with pytest.raises(InputError, match=f"m.png.*{cause}"):
        read_tooth_label(tmp_path / "m.png", "a.jpg", SIZE)


def test_polygons_are_found_and_fill_exactly_their_area(tmp_path):
    for name in ("a.jpg", "b.jpg", "unlabelled.jpg"):
        PIL.Image.new("RGB", (150, 120)).save(tmp_path / name)
    shapes = [{"label": "tooth_36", "points": SQUARE}, {"label": "gum", "points": SQUARE}]
    (tmp_path / "a.json").write_text(json.dumps({"shapes": shapes, "imageWidth": 150, "imageHeight": 120}))
    coco = {
        "images": [{"id": 7, "file_name": "C:\\photos\\B.jpg", "width": 150, "height": 120}],
        "categories": [{"id": 1, "name": "3.6"}],
        "annotations": [{"image_id": 7, "category_id": 1, "segmentation": [np.ravel(SQUARE).tolist()]}],
    }
    (tmp_path / "instances.json").write_text(json.dumps(coco))
    expected = np.zeros((120, 150), np.uint8)
    expected[20:50, 10:30] = 36
    cases = tooth_cases(str(tmp_path))
    assert [case["patient"] for case in cases] == ["a", "b"]
    for case in cases:
        assert np.array_equal(read_tooth_label(tmp_path / case["label"], f"{case['patient']}.jpg", SIZE), expected)


def test_a_segmentation_names_its_teeth_and_numbers_them_from_1(tmp_path):
    write_segmentation(toy_mask(), ImageInfo(spacing_mm=(0.1, 0.2)), tmp_path / "a.seg.nrrd")
    values, header = nrrd.read(str(tmp_path / "a.seg.nrrd"))
    names = {int(header[f"Segment{i}_LabelValue"]): int(header[f"Segment{i}_Name"]) for i in range(14)}
    assert list(names) == list(range(1, 15))
    assert np.array_equal(np.vectorize({0: 0, **names}.get)(values[..., 0].T), toy_mask())
    assert np.diag(header["space directions"]).tolist() == [0.1, 0.2, 1]
