import cmath
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monai_dental import InputError
from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.comparison import RETAKE_SHARE, compare
from monai_dental.anatomy.patients import Patient
from monai_dental.anatomy.results import ModelInfo
from tests.generated import FULL_HEAD, HEAD, head


def filmed(points, degrees=0, mirrored=False, spacing=(1.0, 1.0)):
    """The same head in mm, on another film."""
    places = {id_: complex(*at) * cmath.rect(1, math.radians(degrees)) + 300 + 200j for id_, at in points.items()}
    side = -1 if mirrored else 1
    return head({id_: (side * at.real / spacing[0], at.imag / spacing[1]) for id_, at in places.items()}, spacing)


def moved(ids, x, y):
    return FULL_HEAD | {id_: (FULL_HEAD[id_][0] + x, FULL_HEAD[id_][1] + y) for id_ in ids.split()}


def changes(comparison):
    return {each.id: each for each in comparison.changes}


def moves(comparison, name):
    (each,) = (each for each in comparison.superimpositions if each.name == name)
    return {id_: each.after[id_] - at for id_, at in each.before.items()}


films = st.tuples(st.floats(0, 360), st.booleans(), st.tuples(st.floats(0.05, 0.5), st.floats(0.05, 0.5)))


@settings(max_examples=10)
@given(films, films)
def test_a_move_shows_by_its_amount_and_nothing_else_does_however_the_films_lie(first, second):
    comparison = compare(filmed(FULL_HEAD, *first), filmed(moved("Pog", 9, 0), *second))
    assert changes(comparison)["Pog-Nperp"].change == pytest.approx(9, abs=0.011)
    assert not changes(comparison)["Pog-Nperp"].within_error
    changed = {each.id for each in comparison.changes if abs(each.change) > 0.011}
    assert changed == {"Pog-Nperp", "facial-angle", "convexity", "AB-plane", "A-NPog", "LIT-APog", "L1-APog"}
    assert all(each.within_error for each in comparison.changes if each.id not in changed)
    for name in ("overall", "maxilla", "mandible"):
        assert moves(comparison, name) == pytest.approx(dict.fromkeys(FULL_HEAD, 0) | {"Pog": 9}, abs=1e-6)
    assert comparison.warnings == ()


@pytest.mark.parametrize(("name", "jaw", "tooth"), [("maxilla", "PNS ANS A", "UIT"), ("mandible", "Go Me B", "LIT")])
def test_a_jaws_own_superimposition_takes_out_the_jaws_move(name, jaw, tooth):
    turned = {id_: complex(*FULL_HEAD[id_]) + (2 - 1j) * (id_ == tooth) for id_ in (*jaw.split(), tooth)}
    turned = {id_: at * cmath.rect(1, 0.05) + 8 for id_, at in turned.items()}
    comparison = compare(head(FULL_HEAD), head(FULL_HEAD | {id_: (at.real, at.imag) for id_, at in turned.items()}))
    found = moves(comparison, name)
    assert [found[id_] for id_ in turned] == pytest.approx([0, 0, 0, 2 - 1j], abs=1e-9)
    assert moves(comparison, "overall")[tooth] == pytest.approx(turned[tooth] - complex(*FULL_HEAD[tooth]))


def test_growth_is_not_scaled_away_and_too_much_of_it_is_doubted():
    comparison = compare(head(), head(spacing=(1.2, 1.2)))
    assert moves(comparison, "overall")["N"] == pytest.approx(0.2 * (70 - 10j))
    assert "S-N is 20 % longer" in comparison.warnings[0]


def test_the_interval_adds_both_films_errors():
    own = add_analysis(head(radius=3.0)).measurements[0].interval95
    low, high = changes(compare(head(radius=3.0), head(radius=3.0)))["SNA"].interval95
    assert (low, high - low) == (-high, pytest.approx(2**0.5 * (own[1] - own[0]), rel=0.02))
    assert changes(compare(head(), head()))["SNA"] == changes(compare(head(radius=2.0), head(radius=2.0)))["SNA"]


@pytest.mark.parametrize("spacing", [None, (1.0, 1.0)])
def test_without_a_calibration_only_angles_are_compared(spacing):
    comparison = compare(head(spacing=spacing), head({id_: (7 * x, 7 * y) for id_, (x, y) in HEAD.items()}, None))
    assert {(each.unit, each.change) for each in comparison.changes} == {("deg", 0)}
    assert (comparison.calibrated, len(comparison.warnings)) == (False, 1)
    assert "only angles" in comparison.warnings[0]
    assert max(map(abs, moves(comparison, "overall").values())) < 1e-9


def test_both_films_are_measured_by_the_same_planes():
    found = changes(compare(head(HEAD), head(FULL_HEAD)))
    assert (found["overjet"].name, {each.change for each in found.values()}) == ("Overjet (by Frankfort)", {0})
    assert [found[id_].group for id_ in ("SNA", "IMPA", "Li-Eline")] == ["skeletal", "dental", "soft tissue"]


def test_missing_points_are_named():
    comparison = compare(head(), head({id_: at for id_, at in HEAD.items() if id_ != "Go"}))
    assert [each.name for each in comparison.superimpositions] == ["overall", "maxilla"]
    assert "needs Go and Me" in comparison.warnings[0]
    with pytest.raises(InputError, match="2 landmarks in common"):
        compare(head(), head({id_: HEAD[id_] for id_ in "SN"}))


def test_what_makes_a_comparison_doubtful_is_said():
    before = replace(head(), patient=Patient("Ana Silva", date="2026-01-01"), model=ModelInfo("a", "1"))
    assert compare(before, replace(before, patient=Patient("SILVA, Ana", "7", date="2026-05-01"))).warnings == ()
    after = replace(head(), patient=Patient("Bo", date="2025-01-01"), model=ModelInfo("b", "1"), refusal="it is a cat")
    said = " ".join(compare(before, replace(after, image=replace(after.image, life_size=True))).warnings)
    for words in ("different patients", "is the later one", "different models", "enlargement", "After: Forced"):
        assert words in said


def test_errors_cancel_only_between_two_films_that_one_model_traced():
    def width(first, second):
        before, after = (replace(head(FULL_HEAD, radius=3), model=model) for model in (first, second))
        return np.ptp(next(each for each in compare(before, after).changes if each.id == "SNA").interval95)

    one, other = ModelInfo("mine", "1"), ModelInfo("mine", "2")
    assert width(one, one) == pytest.approx(RETAKE_SHARE * width(one, other), rel=0.02)
