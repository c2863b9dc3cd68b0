import numpy as np
import pytest

from monai_dental import InputError
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.teeth import fdi_named
from monai_dental.io.images.nrrd import write_nrrd
from monai_dental.io.teeth.labelmaps import read_labelmap


@pytest.mark.parametrize(
    ("values", "listed", "teeth"),
    [
        ((11, 21), {}, (11, 21)),
        ((1, 2), {1: "21", 2: "11"}, (21, 11)),
        ((1, 2), {2: "21", 1: "11"}, (11, 21)),
        ((1, 2), {2: "21", 3: "11"}, (21, 11)),  # The plugin, with a background segment first.
        ((2, 3), {2: "21", 3: "11"}, (21, 11)),
        ((1, 2), {1: "background", 2: "Tooth 48", 3: "unused"}, (0, 48)),
    ],
)
def test_values_become_teeth_by_name(values, listed, teeth, tmp_path):
    write_nrrd(np.array([[0, *values]], np.uint8), ImageInfo(spacing_mm=(1, 1)), tmp_path / "a.nrrd")
    info = [{"idx": index, "name": name} for index, name in listed.items()]
    assert read_labelmap(tmp_path / "a.nrrd", ImageInfo(3, 1), info).tolist() == [[0, *teeth]]


def test_names_as_people_type_them():
    for name in ("36", " 36 ", "tooth_36", "FDI 36", "36 (crowned)", "lower LEFT first molar"):
        assert fdi_named(name) == 36
    assert fdi_named("55") == 55
    for name in ("Segment_36", "360", "39", "56", "36_1", "gum", ""):
        assert fdi_named(name) is None


def test_two_segments_are_not_merged_into_one_tooth(tmp_path):
    write_nrrd(np.array([[0, 1, 2]], np.uint8), ImageInfo(), tmp_path / "a.nrrd")
    with pytest.raises(InputError, match="two segments are named 36"):
        read_labelmap(tmp_path / "a.nrrd", ImageInfo(3, 1), [{"name": "36"}, {"name": "tooth 36"}])
