from dataclasses import astuple

import numpy as np
import pytest
from highdicom.color import CIELabColor
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from monai_dental import InputError
from monai_dental.anatomy.arch import fit_arch, orient_arch, photo_view, tooth_centres
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.landmarks import LANDMARK_NAMES, LANDMARK_SETS, landmark_ids
from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.patients import Patient
from monai_dental.anatomy.teeth import (
    ARCH_ORDER,
    ARCH_TEMPLATE,
    DENTITION,
    TOOTH_NAMES,
    Jaw,
    fdi_of,
    jaw_of,
    other_side,
    place_of,
    position_of,
    tooth_colour,
)
from tests.generated import toy_bite, toy_mask


@pytest.mark.parametrize(
    ("label", "id_"),
    [
        ("l5", "A"),
        ("19", "Ar"),
        ("F-2", "N"),
        (" pog ", "Pog"),
        ("Pog`", "sPog"),
        ("N'", "sN"),
        ("SN", "Sn"),
        ("sN", "sN"),
        ("Upper Incisor Tip", "UIT"),
        ("Basion", "Ba"),
        ("l6", "B"),
        ("Opisthion", "Opisthion"),
    ],
)
def test_labels_map_to_ids(label, id_):
    assert landmark_ids([label]) == [id_]


@pytest.mark.parametrize("labels", [["S", "N", "L6"], ["U1", "L1", "L6"], ["Me", "16", "0", "F-3"]])
def test_beside_names_a_number_is_not_isbis(labels):
    assert landmark_ids(labels) == labels


def test_the_published_sets_name_every_known_landmark():
    assert {name: len(set(ids)) for name, ids in LANDMARK_SETS.items()} == {"isbi": 19, "aariz": 29, "cl2023": 38}
    assert set().union(*LANDMARK_SETS.values()) == set(LANDMARK_NAMES)
    assert landmark_ids(f"L{number}" for number in range(1, 20)) == list(LANDMARK_SETS["isbi"])


@pytest.mark.parametrize(("date", "age"), [("2026-05-02", (14, 11)), ("2026-05-03", (15, 0)), ("2010-01-01", None)])
def test_an_age_counts_whole_months(date, age):
    assert Patient(birth_date="2011-05-03", date=date).age == age


def test_positions_follow_the_papers_order():
    assert [fdi_of(position, Jaw.UPPER) for position in (1, 8, 9, 16)] == [11, 18, 21, 28]
    assert [fdi_of(position, Jaw.LOWER) for position in (1, 8, 9, 16)] == [31, 38, 41, 48]
    assert all(fdi_of(position_of(fdi), jaw_of(fdi)) == place_of(fdi) for fdi in TOOTH_NAMES)
    assert [position_of(fdi, bite=True) for fdi in (21, 38, 55, 41)] == [1, 8, 13, 9]
    assert [other_side(fdi) for fdi in (11, 48, 65, 73)] == [21, 38, 55, 83]
    assert TOOTH_NAMES[36] == "Lower left first molar"


@given(st.integers(0, 3), st.booleans(), st.sets(st.integers(1, 15), max_size=5))
def test_a_labelled_arch_is_brought_upright(turns, mirror, missing):
    mask = np.rot90(toy_mask(missing=missing), turns)
    assert orient_arch(tooth_centres(np.fliplr(mask) if mirror else mask)) == (mirror, turns)


@given(st.floats(-180, 180), st.floats(0.1, 30))
def test_bearing_grows_along_the_arch(degrees, scale):
    moved = np.array(ARCH_TEMPLATE)[np.array(ARCH_ORDER) - 1] @ [1, 1j] * scale * np.exp(1j * np.radians(degrees)) + 40
    centres = np.column_stack([moved.real, moved.imag])
    assert (np.diff(fit_arch(centres, np.array(ARCH_ORDER)).bearing(centres)) > 0).all()


def test_a_ruler_calibrates_and_keeps_the_pixels_shape():
    assert ImageInfo().calibrated(ruler=(0, 0, 300, 400, 50)).spacing_mm == (0.1, 0.1)
    assert ImageInfo(pixel_aspect=2).calibrated(ruler=(0, 0, 0, 100, 40)).spacing_mm == (0.2, 0.4)


@pytest.mark.parametrize("spacing", [0, -1, float("nan"), float("inf")])
def test_an_impossible_spacing_is_an_error(spacing):
    with pytest.raises(InputError, match="positive"):
        ImageInfo().calibrated(spacing)


def test_the_dentition_has_both_sets_of_teeth():
    assert (len(DENTITION), len(TOOTH_NAMES)) == (52, 52)
    assert astuple(DENTITION[55]) == (5, "upper", "right", "molar", 5, "Upper right deciduous second molar", 15)
    assert [jaw_of(fdi) for fdi in (55, 65, 71, 85)] == ["upper", "upper", "lower", "lower"]
    for fdi, tooth in DENTITION.items():
        successor = DENTITION[tooth.successor or fdi]
        assert (tooth.jaw, tooth.side, position_of(fdi)) == (
            successor.jaw,
            successor.side,
            position_of(tooth.successor or fdi),
        )


@given(st.integers(0, 3), st.booleans(), st.integers(-7, -1), st.integers(1, 7), st.integers(-9, 9))
def test_a_labelled_bite_is_brought_upright(turns, mirror, first, last, shift):
    mask = np.rot90(toy_bite(shift, teeth=range(first, last), deciduous=(4, 5)), turns)
    assert orient_arch(tooth_centres(np.fliplr(mask) if mirror else mask)) == (mirror, turns)


def test_a_mask_tells_its_view():
    masks = toy_mask(), toy_mask(Jaw.LOWER), toy_bite(), toy_bite(teeth=range(-6, 2)), toy_bite(teeth=range(6))
    assert [photo_view(mask) for mask in (*masks, 0 * masks[0])] == ["upper", "lower", "frontal", "right", "left", None]


def test_the_notations():
    teeth = (18, 11, 21, 28, 38, 31, 41, 48, 55, 61, 65, 75, 81, 85)
    assert Notation.UNIVERSAL.listed(teeth) == "1, 8, 9, 16, 17, 24, 25, 32, A, F, J, K, P, T"
    assert Notation.PALMER.listed((16, 21, 38, 44, 55, 71)) == "UR6, UL1, LL8, LR4, URE, LLA"
    assert {len({notation.of(fdi) for fdi in DENTITION}) for notation in Notation} == {52}


def test_no_two_teeth_have_a_like_colour():
    colours = np.array(
        [CIELabColor.from_rgb(*(round(255 * part) for part in tooth_colour(fdi))).value for fdi in DENTITION]
    )
    lab = colours / 0xFFFF * (100, 255, 255)
    assert pdist(lab).min() > 15
