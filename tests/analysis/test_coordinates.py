import numpy as np
import pytest

from monai_dental import InputError, analyze
from monai_dental.data import landmark_cases
from monai_dental.io.images.files import read_image


@pytest.fixture(scope="module")
def traced(ceph, film):
    return read_image(film).pixels, [(each.id, each.x, each.y) for each in ceph.predict(film).landmarks]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (lambda x, y, width, height: (x, height - y), "y seems to point up"),
        (lambda x, y, width, height: (x / width, y / height), "do not seem to be pixels"),
        (lambda x, y, width, height: (100 * x / width, 100 * y / height), "do not seem to be pixels"),
        (lambda x, y, width, height: (x * 240 / height, y * 240 / height), "do not seem to be pixels"),
    ],
)
def test_a_table_in_other_units_is_named(written, cause, traced, film, tmp_path):
    pixels, points = traced
    rows = ["{},{},{}".format(id_, *written(x, y, *pixels.shape[1::-1])) for id_, x, y in points]
    (table := tmp_path / "film.csv").write_text("\n".join(["id,x,y", *rows]))
    (tmp_path / "film.jpg").write_bytes(film.read_bytes())
    for use in (lambda: analyze(table, image=film), lambda: landmark_cases(tmp_path, ["S"])):
        with pytest.raises(InputError, match=f"film.csv: .*{cause}"):
            use()


def test_a_head_may_be_small_or_upside_down(traced):
    pixels, points = traced
    height, width = pixels.shape[:2]
    screenshot = np.pad(pixels, [(0, height), (2 * width, width), *[(0, 0)] * (pixels.ndim - 2)])
    for picture, moved in (
        (screenshot, [(id_, x + 2 * width, y) for id_, x, y in points]),
        (pixels[::-1].copy(), [(id_, x, height - 1 - y) for id_, x, y in points]),
    ):
        given = {id_: (x, y) for id_, x, y in moved}
        assert analyze(given, image=picture).measurements == analyze(given).measurements
