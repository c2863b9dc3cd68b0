import io

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
from pydicom import Dataset

from monai_dental import RefusedError
from monai_dental.anatomy.images import Image
from monai_dental.io.files import shipped
from monai_dental.tasks.kinds import by_either_task, likely_task

FILM = shipped("bundles") / "ceph_tracing" / "docs" / "average_cephalogram.jpg"
ARCH = shipped("bundles") / "teeth_segmentation" / "docs" / "average_arch.jpg"


def opened(path):
    with PIL.Image.open(path) as picture:
        picture.thumbnail((400, 400))
        return picture.copy()


def kind(picture):
    picture.save(saved := io.BytesIO(), "JPEG", quality=60)
    return likely_task(Image(np.asarray(PIL.Image.open(saved))))


def film_forms(film):
    film = film.convert("L")
    return [
        film.convert("RGB"),
        PIL.ImageOps.invert(film).rotate(90, expand=True),
        PIL.ImageOps.colorize(film, "#001030", "#e8f4ff", "#3f74b5"),
        PIL.ImageOps.colorize(film, "#200800", "#fff0d0"),
        PIL.ImageOps.expand(film.convert("RGB"), (300, 40), "#dde4f0"),
    ]


def test_the_demos_images_in_any_form():
    assert {kind(each) for each in film_forms(opened(FILM))} == {"ceph"}
    assert {kind(opened(ARCH).convert("L").rotate(turn, expand=True)) for turn in (0, 90)} == {"teeth"}


def test_real_films_and_photos(shared):
    films = [*sorted(shared.glob("isbi2015/images/*"))[::60], *sorted(shared.glob("hamedan/images/*"))[::15]]
    films += sorted(shared.glob("aariz/images/*"))[::40]
    assert {kind(each) for path in films for each in film_forms(opened(path))} == {"ceph"}
    assert {kind(opened(path)) for path in sorted(shared.glob("photos/*.jpg"))[::6]} == {"teeth"}


@pytest.mark.parametrize("shape", [(1, 1), (2, 900, 3)])
def test_a_blank_image_of_any_size_has_an_answer(shape):
    assert likely_task(Image(np.zeros(shape, np.uint8))) == "ceph"


@pytest.mark.parametrize(("modality", "task"), [("XC", "teeth"), ("DX", "ceph"), ("OT", "ceph")])
def test_the_modality_decides(modality, task):
    (header := Dataset()).Modality = modality
    assert likely_task(Image(np.asarray(opened(FILM)), header=header)) == task


def test_a_refusal_passes_the_image_to_the_other_task():
    def refusing(*tasks):
        def predict(task):
            if task in tasks:
                raise RefusedError(f"not for {task}")
            return task

        return by_either_task(Image(np.asarray(opened(ARCH))), predict)

    assert (refusing(), refusing("teeth")) == ("teeth", "ceph")
    with pytest.raises(RefusedError, match="not for teeth"):
        refusing("teeth", "ceph")
