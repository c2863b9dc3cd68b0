import numpy as np
import pytest

from monai_dental.inferers.arch import ArchScores
from monai_dental.inferers.numbering import ToothScores
from monai_dental.transforms.view import View

#: Seven teeth in a row, from the midline back, each 20 pixels wide.
ROW = np.pad(np.arange(1, 8).repeat(20)[None].repeat(20, axis=0), 20)


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend("scripts")
    return __import__("label_outlined_photos")


def lower_arch(positions, sureness=0.97):
    teeth = (1 - sureness) / 16 + sureness * np.eye(16)[positions - 1].transpose(2, 0, 1)
    scores = ToothScores(1.0 * (positions > 0), np.zeros(positions.shape), teeth)
    rows = np.stack([np.ones(positions.shape), np.zeros(positions.shape)])
    return ArchScores(scores, rows, View.identity(positions.shape[::-1]), np.array([0, 1]), 1.0, 0.0, 0)


def test_peoples_outlines_keep_their_shape_and_get_the_models_numbers(script):
    drawn = np.roll(ROW, 3, axis=0)
    mask = script.numbered_outlines(np.array([0, 5, 2, 9, 1, 3, 8, 4])[drawn], lower_arch(ROW))
    assert np.array_equal(mask, (drawn + 30) * (drawn > 0))


def test_a_photo_with_unclear_numbers_is_not_kept(script):
    assert not script.numbered_outlines(ROW, lower_arch(ROW, sureness=0)).any()


def test_a_molar_that_people_passed_over_is_added_and_their_outlines_stay(script):
    drawn = np.roll(ROW * (ROW < 7), 3, axis=0)
    whole = script.completed(drawn, lower_arch(ROW))
    assert np.array_equal(whole * (whole < 7), drawn)
    assert len(np.unique(whole)) == 8
    assert (whole[ROW == 7] > 6).mean() > 0.95
