"""What is read off a film's pixels besides the landmarks: its ruler and the skin's edge."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monai_dental import analyze
from monai_dental.analysis.conventions import table
from monai_dental.analysis.skin import on_the_skin

#: The mean face in mm, on a film 240 mm square.
FACE = {id_: point + 100 + 100j for id_, point in table("mean").items()}


def film(spacing, pitch=1, degrees=0, mirrored=False, ruler=True):
    """The pixels, and the landmarks in them."""
    y, x = (np.indices((round(240 / spacing),) * 2) - 120 / spacing) * spacing
    turn, flip = np.exp(1j * np.radians(degrees)), np.conjugate if mirrored else np.positive
    at = flip(x + 1j * y) / turn + 120 + 120j - FACE["N"]
    ticks = (abs(at.real - 15) < 2.5) & (abs(at.imag + 25) < 20) & ruler
    pixels = 90 + 35 * ticks * np.cos(2 * np.pi * at.imag / pitch) + np.random.default_rng(0).normal(0, 4, x.shape)
    points = {id_: (flip((point - 120 - 120j) * turn) + 120 + 120j) / spacing for id_, point in FACE.items()}
    return pixels.astype(np.uint8), {id_: (point.real, point.imag) for id_, point in points.items()}


@settings(max_examples=8)
@given(st.floats(0.2, 0.3), st.sampled_from([1, 2]), st.sampled_from([0, 7, -12, 90, 184]), st.booleans())
def test_a_ruler_gives_the_spacing_however_the_film_lies(spacing, pitch, degrees, mirrored):
    pixels, points = film(spacing, pitch, degrees, mirrored)
    image = analyze(points, image=pixels).image
    assert (image.spacing_source, image.life_size) == ("ruler", True)
    assert image.spacing_mm == pytest.approx((spacing, spacing), rel=0.01)


@pytest.mark.parametrize(
    "options", [{"spacing": 0.25, "ruler": False}, {"spacing": 0.6}, {"spacing": 0.25, "pitch": 1.4}]
)
def test_without_a_clear_ruler_a_film_stays_uncalibrated(options):
    pixels, points = film(**options)
    assert analyze(points, image=pixels).image.spacing_mm is None


@pytest.mark.parametrize(("given", "warned"), [(0.25, False), (0.275, False), (0.3, True), (0.2, True)])
def test_a_given_spacing_wins_and_is_doubted_beyond_enlargement(given, warned):
    pixels, points = film(0.25)
    result = analyze(points, image=pixels, spacing=given)
    assert result.image.spacing_mm == (given, given)
    assert any(each.code == "ruler-contradicts" for each in result.warnings) is warned


def test_a_read_spacing_does_not_pass_for_one_that_was_given():
    pixels, points = film(0.25)
    read = analyze(points, image=pixels)
    assert read.given_image.spacing_mm is None
    assert replace(read, image=read.image.calibrated(ruler=(0, 0, 100, 0, 26))).given_image.spacing_mm == (0.26, 0.26)


@given(st.floats(-2.5, 2.5))
def test_the_profile_moves_to_the_skins_edge_and_keeps_to_its_landmarks(bulge):
    def edge(y):
        return 50 + bulge * np.sin(np.pi * (y - 10) / 20)

    points = FACE | {"Sn": 50 + 10j, "Ls": 50 + 30j}
    straight = {"upper lip": 50 + 1j * np.linspace(10, 30, 9)}
    line = on_the_skin(straight, points, lambda at: 40 - 20 * np.tanh(2 * (at.real - edge(at.imag))))["upper lip"]
    assert np.abs(line.real - edge(line.imag)).max() < 0.5
    assert line[[0, -1]] == pytest.approx([50 + 10j, 50 + 30j], abs=0.8)
