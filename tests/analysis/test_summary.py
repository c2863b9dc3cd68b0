from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.findings import Subject, compare
from monai_dental.analysis.measurements import FORMULAS
from monai_dental.analysis.norms import load_norms
from monai_dental.analysis.summary import summarise
from monai_dental.analysis.tracing import outlines
from monai_dental.anatomy.landmarks import ISBI_LANDMARKS
from monai_dental.anatomy.results import Measurement
from tests.generated import FULL_HEAD, HEAD, head


def lines(**values):
    values = {id_.replace("_", "-"): value for id_, value in values.items()}
    measurements = [Measurement(id_, id_, value, FORMULAS[id_].unit) for id_, value in values.items()]
    analyses = compare(measurements, load_norms(), Subject(None, None, False, {}))
    return {each.topic: each for each in summarise(measurements, analyses)}


@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        ({"ANB": 2.6}, "Class I"),
        ({"ANB": 4}, "Class I (borderline Class II)"),
        ({"ANB": 4.2}, "Class II (borderline)"),
        ({"ANB": -3, "Wits": -6, "AB_plane": 4}, "Class III"),
    ],
)
def test_the_skeletal_class(values, verdict):
    assert lines(**values)["Skeletal class"].verdict == verdict


def test_a_measurement_that_disagrees_is_named():
    line = lines(ANB=8, Wits=0)["Skeletal class"]
    assert (line.verdict, line.evidence) == ("Class II", "ANB 8.0\u00b0, Wits 0.0 mm (disagrees: Class I)")


@pytest.mark.parametrize(
    ("sna", "snb", "cause"),
    [
        (82, 74, "the cause is the mandible"),
        (88, 80, "the cause is the maxilla"),
        (77, 85, "both are the cause"),
        (83.4, 78.6, "neither alone explains the class"),
        (88, 86, "mandible protrusive"),
    ],
)
def test_which_jaw_is_the_cause(sna, snb, cause):
    assert lines(SNA=sna, SNB=snb, ANB=sna - snb)["Jaws"].verdict.endswith(cause)


def test_incisors_go_by_their_inclination_where_that_is_known():
    assert lines(UIT_NA=9, LIT_NB=4)["Incisors"].verdict == "upper protruded, lower normally placed"
    assert lines(UIT_NA=9, U1_SN=90)["Incisors"].verdict == "upper retroclined"
    assert lines(jarabak_ratio=55)["Vertical pattern"].verdict == "high angle"


def test_a_head_that_cannot_be_one_has_no_summary():
    assert len(add_analysis(head(FULL_HEAD)).summary) == 5
    assert add_analysis(head(HEAD | {"S": HEAD["N"], "N": HEAD["S"]})).summary == ()


def test_a_film_whose_points_are_mostly_doubtful_says_so_first():
    result = head(spacing=None)
    doubted = tuple(replace(each, doubtful=index % 3 > 0) for index, each in enumerate(result.landmarks))
    assert add_analysis(replace(result, landmarks=doubted)).warnings[0].startswith("Most landmarks")


POINTS = {id_: complex(*point) for id_, point in FULL_HEAD.items()}


@given(st.integers(0, 999), st.floats(-3, 3), st.floats(0.1, 10))
def test_outlines_pass_through_their_points_and_move_with_the_head(seed, turn, scale):
    rng, factor = np.random.default_rng(seed), scale * np.exp(1j * turn)
    points = {id_: point + rng.normal(0, 1.5, 2) @ [1, 1j] for id_, point in POINTS.items()}
    found, moved = outlines(points), outlines({id_: factor * point + 7 for id_, point in points.items()})
    assert all(np.allclose(moved[name], factor * line + 7) for name, line in found.items())
    everything = np.concatenate(list(found.values()))
    assert all(np.abs(everything - points[id_]).min() < 1e-6 for id_ in points.keys() - {"S", "Po", "D", "Bo", "Cm"})


def test_fewer_points_give_fewer_outlines():
    few = outlines({id_: POINTS[id_] for id_ in ISBI_LANDMARKS})
    assert {"mandible", "maxilla", "sella", "orbit", "upper lip"} <= few.keys()
    assert not {"nose", "upper incisor", "lower molar"} & few.keys()
    assert outlines({"S": 0j}) == outlines(dict.fromkeys(POINTS, 1j)) == {}
