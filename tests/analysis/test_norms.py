from collections import defaultdict
from dataclasses import replace
from math import atan2, degrees, hypot

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monai_dental import InputError, analyze
from monai_dental.analysis.comparison import compare as compare_films
from monai_dental.analysis.figures import shown
from monai_dental.analysis.findings import Subject, compare
from monai_dental.analysis.measurements import FORMULAS
from monai_dental.analysis.norms import load_norms
from monai_dental.anatomy.patients import Patient
from monai_dental.anatomy.results import Measurement
from tests.generated import FULL_HEAD, head


@pytest.fixture
def table(tmp_path):
    def write(*lines):
        (path := tmp_path / "norms.csv").write_text("\n".join(lines), "utf-8")
        return path

    return write


def analyses(age=None, sex="f", norms=None):
    patient = Patient(birth_date="2000-06-01", date=f"{2000 + age}-12-01") if age else None
    result = analyze(replace(head(FULL_HEAD), patient=patient), sex=sex, norms=norms)
    return {each.name: each for each in result.analyses}


def row(analysis, id_):
    return next(each for each in analysis.comparisons if each.id == id_)


@pytest.mark.parametrize(
    ("age", "sex", "analysis", "id_", "middle", "population"),
    [
        (9, "f", "McNamara", "Co-Gn", 106.1, "White Americans; for age 9"),
        (10, "m", "McNamara", "Co-Gn", 107.7 + 6.7 / 3, "White Americans; for age 10"),
        (30, "m", "McNamara", "Co-Gn", 134.3, "White Americans; for adults"),
        (None, "f", "McNamara", "Co-Gn", 120.2, "White American adults; age unknown"),
        (8, None, "McNamara", "Pog-Nperp", -7, "White Americans; for age 8"),
        (9, "m", "Ricketts", "facial-angle", 87, "White Americans; for age 9"),
        (12, "m", "Ricketts", "FMA", 25, "White Americans; for age 12"),
        (30, "f", "Ricketts", "facial-angle", 89, "White Americans; for adults"),
        (30, "m", "Ricketts", "facial-angle", 90, "White Americans; for adults"),
        (None, "m", "Ricketts", "A-NPog", 2, "White Americans aged 9; age unknown"),
    ],
)
def test_norms_follow_the_age_and_name_it(age, sex, analysis, id_, middle, population):
    found = analyses(age, sex)[analysis]
    assert (sum(row(found, id_).normal) / 2, found.population) == (pytest.approx(middle), population)


@pytest.mark.parametrize(
    ("age", "normal"), [(8, (73, 77)), (9, (73, 77)), (11, (75, 79)), (12, (76, 80)), (40, (82, 86)), (5, (78, 82))]
)
def test_a_users_ages_are_ranges_or_points_between_which_a_norm_runs(table, age, normal):
    path = table("Measurement;Age (years);Mean;SD", "SNB;7 \u2013 9;75;2", "SNB;12;78;2", "SNB;Adults;84;2")
    assert row(analyses(age, norms=path)["Steiner"], "SNB").normal == normal


def test_a_norm_for_children_is_not_used_at_an_unknown_age(table):
    found = analyses(norms=table("analysis,measurement,age,mean,sd", "Steiner,SNB,9,70,2", "Mine,SNA,9,70,2"))
    assert row(found["Steiner"], "SNB").normal == (78, 82)
    assert (row(found["Mine"], "SNA").normal, row(found["Mine"], "SNA").note) == (None, "needs the age")


@given(st.floats(-3, 3), st.sampled_from(["FMA", "SNA", "ANB", "IMPA", "interincisal", "facial-angle", "Li-Eline"]))
def test_a_measurement_never_has_two_diagnoses(deviation, id_):
    low, high = next(norm.normal for norm in load_norms() if norm.measurement == id_)
    measured = Measurement(id_, id_, round(low + (high - low) * (1 + deviation) / 2, 2), FORMULAS[id_].unit)
    sides = defaultdict(set)
    for each in compare([measured], load_norms(), Subject("male", 20, False, {})):
        sides[each.comparisons[0].note is None].add(each.comparisons[0].side(measured.value))
    assert len(sides[True]) == 1
    assert not sides[True] & sides[False]


def test_downs_does_not_call_the_summarys_average_angle_high():
    found = analyses()
    assert [row(found[name], "FMA").finding for name in ("Tweed", "Downs")] == ["normal", "above this norm"]


def test_holdaways_norm_rises_with_the_convexity_even_without_a_scale():
    assert row(analyses()["Soft tissue"], "H-angle").normal == (9.1, 17.1)
    bare = next(each for each in analyze(FULL_HEAD).analyses if each.name == "Soft tissue")
    assert row(bare, "H-angle").normal == pytest.approx((9.1, 17.1), abs=0.4)


@pytest.mark.parametrize(("value", "figure"), [(2.25, 2.3), (2.35, 2.4), (-0.25, -0.3), (-0.04, 0), (1.15, 1.2)])
def test_halves_round_away_from_zero(value, figure):
    assert repr(shown(value, "deg")) == repr(float(figure))


def test_a_value_that_reads_as_a_bound_is_normal():
    (steiner, *_) = compare([Measurement("SNA", "SNA", 84.04, "deg")], load_norms(), Subject(None, None, False, {}))
    assert steiner.comparisons[0].finding == "normal"


OWN = (
    "analysis,measurement,type,points,mean,sd,above",
    "Mine,At sella,Angle,n-s-gn,67,3,",
    "Mine,SN to palate,angle,S-N to PNS-ANS,8,3,",
    "Mine,Body,distance,Go Me,,,",
    "Mine,Chin,distance to a line,Pog to B-N,2,1,strong",
    "Mine,Molar height,distance to line,U6 ANS PNS,,,",
    "Mine,Body over base,ratio,Go-Me / S-N,1,0.1,",
)


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_table_defines_measurements_of_each_type(table, mirror):
    result = analyze({id_: (mirror * x, y) for id_, (x, y) in FULL_HEAD.items()}, spacing=1, norms=table(*OWN))
    expected = {
        "At sella": degrees(atan2(10, 70) + atan2(106, 66)),
        "SN to palate": degrees(atan2(10, 70) + atan2(2, 52)),
        "Body": hypot(64, 32),
        "Chin": (-2 * 96 + 110 * 4) / hypot(4, 96),
        "Molar height": (20 * 52 - 20 * 2) / hypot(52, 2),
        "Body over base": hypot(64, 32) / hypot(70, 10),
    }
    assert {each.id: each.value for each in result.measurements[-6:]} == pytest.approx(expected, abs=0.006)
    mine = next(each for each in result.analyses if each.name == "Mine")
    assert [each.finding for each in mine.comparisons] == ["normal", "normal", None, "normal", None, "normal"]
    assert result.warnings == ("Give the patient's sex to set ANS-Me, Co-A, Co-Gn against a norm.",)


def test_own_measurements_are_compared_between_films(table):
    longer = head(FULL_HEAD | {"Go": (48, 132)})
    changes = {each.id: each for each in compare_films(head(FULL_HEAD), longer, load_norms(table(*OWN))).changes}
    assert (changes["Body"].change, changes["Body"].group) == (pytest.approx(hypot(8, 4), abs=0.011), "skeletal")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (("measurement,type,points", "x,area,S N A"), "line 2: the type is one of"),
        (("measurement,type,points", "x,angle,S N Q"), "'Q' is not one of the points"),
        (("measurement,type,points", "x,distance,S N A"), "takes 2 points"),
        (("measurement,type,points", "x,angle,S S A"), "takes 3 or 4 points"),
        (("measurement,type,points", "sna,angle,S N B"), "is built in"),
        (("measurement,type,points", "x,angle,S N A", "X,angle,S N B"), "line 3: X is defined a second time"),
        (("measurement,age,mean,sd", "SNA,child,80,2"), "an age is whole years"),
        (("measurement,age,mean,sd", "SNA,8-11,80,2", "SNA,11-14,81,2"), "line 3 gives SNA a second norm"),
        (("measurement,from age,mean,sd", "SNA,8,80,2"), "seems to give the age"),
    ],
)
def test_a_table_that_is_unclear_is_refused_with_its_line(table, lines, cause):
    with pytest.raises(InputError, match=cause):
        load_norms(table(*lines))
