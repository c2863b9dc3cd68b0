import numpy as np
import PIL.Image
import pytest
from matplotlib import cbook
from scipy import ndimage

from monai_dental import RefusedError, evaluate
from monai_dental.anatomy.teeth import Jaw
from tests.generated import toothless


@pytest.fixture(scope="module")
def photo(teeth, shared):
    """A photo that was set aside from training, and its result."""
    path = shared / "photos" / "041.jpg"
    return np.array(PIL.Image.open(path)), teeth.predict(path)


@pytest.mark.parametrize(
    ("options", "least"),
    [
        (("--views", 2), 0.83),
        (("--views", 1, "--trim", 1), 0.8),
        (("--views", 3, "--bite", "frontal", "right", "left"), 0.58),
    ],
    ids=["arches", "trimmed", "bites"],
)
def test_miou_on_renders_of_test_scans(options, least, teeth, command, shared, tmp_path):
    scans = sorted((shared / "iosseg" / "test").glob("01*.ply"))
    options += ("--look", "plaster", "--tilt", 15, "--roll", 15, "--size", 512, "--validation", 0)
    assert command("render", *scans, "-o", tmp_path, *options)[0] == 0
    summary = evaluate(teeth, tmp_path).summary
    assert summary["miou"].value > least
    assert summary["jaw_correct"].value == 1


@pytest.mark.parametrize(
    ("name", "dentition"),
    [
        *(
            (f"perm03_{name}", "permanent")
            for name in ("124_frontal", "130_upper", "131_lower", "132_right", "134_left")
        ),
        *((f"child02_{name}", "deciduous") for name in ("014_frontal", "017_upper", "019_right")),
    ],
)
def test_the_view_and_dentition_of_people_set_aside(name, dentition, teeth, shared):
    result = teeth.predict(shared / "five_views" / f"{name}.jpg")
    assert (result.view, result.dentition) == (name.rpartition("_")[2], dentition)


def test_the_example_has_its_14_teeth(teeth, arch):
    result = teeth.predict(arch)
    assert [tooth.fdi for tooth in result.teeth] == [*range(11, 18), *range(21, 28)]
    assert (result.jaw, result.mirrored, result.quarter_turns) == (Jaw.UPPER, False, 0)


def test_each_number_is_one_region(photo):
    pixels, result = photo
    assert (result.jaw, result.mask.shape) == (Jaw.LOWER, pixels.shape[:2])
    assert len(result.teeth) >= 12
    for tooth in result.teeth:
        assert ndimage.label(result.mask == tooth.fdi)[1] == 1
        assert (result.mask == tooth.fdi).sum() == tooth.area_px


@pytest.mark.parametrize(("turns", "mirrored"), [(1, False), (2, False), (3, False), (0, True), (1, True)])
def test_a_turn_or_a_declared_mirror_changes_no_number(turns, mirrored, teeth, photo, tmp_path):
    def as_saved(array):
        return np.rot90(np.fliplr(array) if mirrored else array, turns)

    pixels, expected = photo
    PIL.Image.fromarray(as_saved(pixels)).save(tmp_path / "x.png")
    result = teeth.predict(tmp_path / "x.png", mirrored=mirrored)
    assert [tooth.fdi for tooth in result.teeth] == [tooth.fdi for tooth in expected.teeth]
    assert (result.mask == as_saved(expected.mask))[result.mask > 0].mean() > 0.98
    assert (result.mirrored, result.quarter_turns) == (mirrored, (expected.quarter_turns + turns) % 4)


def test_the_jaw_can_be_overridden(teeth, arch):
    result = teeth.predict(arch, jaw="lower")
    assert {tooth.fdi // 10 for tooth in result.teeth} == {3, 4}
    assert "takes it for the upper jaw" in result.warnings[0]


def test_other_images_are_refused_unless_forced(teeth, shared, film, tmp_path):
    PIL.Image.new("RGB", (300, 200), "pink").save(tmp_path / "blank.png")
    toothless().save(tmp_path / "fractal.png")
    for path, cause in (
        (tmp_path / "fractal.png", "no dental arch"),
        (cbook.get_sample_data("grace_hopper.jpg", asfileobj=False), "no dental arch"),
        (shared / "isbi2015" / "images" / "151.jpg", "no dental arch"),
        (film, "no dental arch"),
        (tmp_path / "blank.png", "is blank"),
    ):
        with pytest.raises(RefusedError, match=cause):
            teeth.predict(path)
    assert teeth.predict(film, force=True).warnings[0].startswith("Forced")
