import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest

from monai_dental import RefusedError, evaluate
from monai_dental.anatomy.results import Reorientation
from tests.generated import positions
from tests.image_forms import FORMS, dicom

MM = 0.2


@pytest.fixture(scope="module")
def clean(ceph, shared, tmp_path_factory):
    """A real film at 0.2 mm per pixel, and its landmarks."""
    path = tmp_path_factory.mktemp("clean") / "clean.png"
    PIL.Image.open(shared / "isbi2015" / "images" / "152.jpg").convert("L").crop((0, 0, 1934, 2400)).reduce(2).save(
        path
    )
    return np.array(PIL.Image.open(path)), positions(ceph.predict(path))


def error_mm(points, expected):
    return MM * np.linalg.norm(points - expected, axis=1).mean()


def test_the_error_on_20_test1_images(ceph, shared):
    rest = [f"{number}" for number in range(171, 301)]
    evaluation = evaluate(ceph, shared / "isbi2015", split="test1", exclude=rest)
    assert (evaluation.images, evaluation.failures) == (20, ())
    assert evaluation.summary["mre_mm"].value < 1.2
    assert evaluation.summary["sdr_2mm"].value > 0.84
    assert 0.9 < evaluation.summary["radius95_coverage"].value < 0.99


@pytest.mark.parametrize("form", FORMS)
def test_every_file_form_gives_the_clean_landmarks(form, ceph, clean, tmp_path):
    path, spacing, source = FORMS[form](clean[0], tmp_path)
    result = ceph.predict(path)
    assert error_mm(positions(result), clean[1]) < 0.5
    assert (result.given_image.spacing_mm, result.given_image.spacing_source, result.corrections) == (
        spacing,
        source,
        Reorientation(),
    )


def test_pixels_need_not_be_square(ceph, clean, tmp_path):
    squashed = np.array(PIL.Image.fromarray(clean[0]).reduce((1, 2)))
    dicom(squashed, PixelSpacing=[0.4, 0.2]).save_as(tmp_path / "x.dcm", enforce_file_format=True)
    result = ceph.predict(tmp_path / "x.dcm")
    assert error_mm((positions(result) + 0.5) * (1, 2) - 0.5, clean[1]) < 0.5
    assert result.image.spacing_mm == (0.2, 0.4)


@pytest.mark.parametrize(
    ("turns", "mirrored", "inverted"),
    [(0, True, False), (1, False, False), (3, False, False), (0, False, True), (2, True, True)],
)
def test_a_film_may_be_saved_any_way_round(turns, mirrored, inverted, ceph, clean, tmp_path):
    def as_saved(array):
        return np.rot90(np.fliplr(array) if mirrored else array, turns)

    PIL.Image.fromarray(as_saved(255 - clean[0] if inverted else clean[0])).save(tmp_path / "x.png")
    result = ceph.predict(tmp_path / "x.png")
    columns, rows = positions(result).round().astype(int).T
    original = np.column_stack([as_saved(index)[rows, columns] for index in np.indices(clean[0].shape)[::-1]])
    assert error_mm(original, clean[1]) < 0.5
    assert result.corrections == Reorientation(False, turns, mirrored, inverted)


def test_a_film_is_as_uncertain_without_its_spacing(ceph, clean, tmp_path, monkeypatch):
    monkeypatch.setattr("monai_dental.postprocessing.ceph.read_ruler", lambda *_: None)
    PIL.Image.fromarray(clean[0]).save(tmp_path / "x.png")
    unknown, known = (ceph.predict(tmp_path / "x.png", spacing=spacing) for spacing in (None, MM))
    assert unknown.uncertainty == known.uncertainty
    assert known.uncertainty == pytest.approx(MM * np.mean([each.radius95 for each in known.landmarks]), abs=0.01)


def test_a_small_film(ceph, clean, tmp_path):
    PIL.Image.fromarray(clean[0]).reduce(3).save(tmp_path / "x.png")
    assert error_mm(positions(ceph.predict(tmp_path / "x.png")) * 3 + 1, clean[1]) < 0.5


@pytest.mark.parametrize(("background", "toolbars"), [(255, False), (0, False), (50, True), (235, True)])
def test_a_screenshot_with_wide_margins(background, toolbars, ceph, clean, tmp_path):
    screen = PIL.Image.new("L", (2560, 1440), background)
    screen.paste(PIL.Image.fromarray(clean[0]).reduce(2), (1500, 500))
    if toolbars:
        draw = PIL.ImageDraw.Draw(screen)
        draw.rectangle((0, 0, 2560, 60), fill=120)
        for y in range(10, 1440, 70):
            for x in (10, 2300):
                draw.text((x, y), "Patient list  2024", fill=255 - background, font_size=28)
    screen.save(tmp_path / "x.png")
    result = ceph.predict(tmp_path / "x.png")
    assert error_mm((positions(result) - (1500, 500)) * 2 + 0.5, clean[1]) < 0.5
    assert result.corrections == Reorientation(margins_cropped=True)


def test_other_images_are_refused_unless_forced(ceph, clean, arch, tmp_path):
    face = clean[0][:, 200:560]  # Half a skull and its mirror image stand in for a frontal film.
    PIL.Image.fromarray(np.hstack([face, np.fliplr(face)])).save(tmp_path / "frontal.png")
    PIL.Image.new("L", (300, 400), 128).save(tmp_path / "blank.png")
    for path, cause in (
        (tmp_path / "frontal.png", "not look like"),
        (arch, "not look like"),
        (tmp_path / "blank.png", "is blank"),
    ):
        with pytest.raises(RefusedError, match=cause):
            ceph.predict(path)
    assert ceph.predict(tmp_path / "blank.png", force=True).warnings[0].startswith("Forced")
