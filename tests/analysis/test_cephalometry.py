import json
from dataclasses import replace
from math import atan2, degrees, hypot

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monai_dental import InputError, analyze
from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.intervals import factors
from monai_dental.analysis.isbi_classes import isbi_class
from monai_dental.analysis.measurements import FORMULAS
from monai_dental.analysis.norms import load_norms
from monai_dental.anatomy.landmarks import ISBI_LANDMARKS
from tests.generated import FULL_HEAD, HEAD, head


def values(points=HEAD, spacing=(1.0, 1.0)):
    return {each.id: each.value for each in add_analysis(head(points, spacing)).measurements}


def slope(rise, run):
    return degrees(atan2(rise, run))


def jittered(seed):
    rng = np.random.default_rng(seed)
    return {id_: tuple(point + rng.normal(0, 1.5, 2)) for id_, point in (HEAD | FULL_HEAD).items()}


# Each line's lean, worked from HEAD's coordinates: forward of the vertical, or down from the horizontal.
NA, NB, NPOG, AB, APOG = slope(2, 58), slope(-4, 96), slope(-2, 110), slope(-6, 38), slope(-4, 52)
U1, L1 = slope(10, 22), slope(10, 19)
SN, PALATE, MANDIBLE, OCCLUSAL = slope(-10, 70), slope(2, 52), slope(32, 64), slope(6, 34.5)
SAR, ARGO = slope(-15, 32), slope(11, 44)
BY_HAND = {
    "SNA": 90 + SN + NA,
    "SNB": 90 + SN + NB,
    "ANB": NA - NB,
    "ODI": 90 - MANDIBLE - AB + PALATE,
    "APDI": 90 + AB + PALATE,
    "FHI": hypot(4, 76) / hypot(10, 118),
    "SN-GoGn": slope(30, 70) - SN,
    "MW": 5,
    "overjet": (3 * 34.5 + 4 * 6) / hypot(34.5, 6),
    "overbite": (4 * 34.5 - 3 * 6) / hypot(34.5, 6),
    "UIT-NA": (6 * 58 - 81 * 2) / hypot(2, 58),
    "LIT-NB": (3 * 96 + 77 * 4) / hypot(4, 96),
    "U1-NA": U1 - NA,
    "L1-NB": L1 + NB,
    "interincisal": 180 - U1 - L1,
    "OP-SN": OCCLUSAL - SN,
    "facial-angle": 90 + NPOG,
    "convexity": NA - APOG,
    "AB-plane": AB - NPOG,
    "FMA": MANDIBLE,
    "Y-axis": slope(106, 66),
    "occlusal-cant": OCCLUSAL,
    "L1-OP": L1 - OCCLUSAL,
    "IMPA": 90 + L1 - MANDIBLE,
    "FMIA": 90 - L1,
    "A-NPog": (2 * 110 + 58 * 2) / hypot(2, 110),
    "LIT-APog": (1 * 52 + 19 * 4) / hypot(4, 52),
    "maxillary-depth": 90 + NA,
    "L1-APog": L1 + APOG,
    "Li-Eline": (-14 * 64 + 40 * 20) / hypot(20, 64),
    "A-Nperp": 2,
    "Pog-Nperp": -2,
    "ANS-Me": hypot(16, 66),
    "Co-A": hypot(82, 28),
    "Co-Gn": hypot(76, 86),
    "saddle": 90 - SAR - SN,
    "articular": 180 + SAR - ARGO,
    "gonial": 90 + ARGO + MANDIBLE,
    "bjork-sum": 360 + MANDIBLE - SN,
    "jarabak-ratio": 100 * hypot(4, 76) / hypot(10, 118),
    "U1-SN": 90 + SN + U1,
    "Wits": (6 * 34.5 - 38 * 6) / hypot(34.5, 6),
    "U1-PP": 90 + U1 + PALATE,
    "MMPA": MANDIBLE - PALATE,
    "lower-face": 100 * (66 * 52 + 16 * 2) / (118 * 52 + 10 * 2),
    "nasolabial": slope(12, 14) + slope(12, 2) - 15.6,
}


BY_HAND |= {"Ls-Eline": (-12 * 64 + 24 * 20) / hypot(20, 64), "H-angle": slope(8, 40) + slope(4, 108)}
BISECTING = slope(6, 29.5)
OF_THE_38 = {
    "SND": 90 + SN + slope(-9, 108),
    "facial-axis": 90 - slope(50, 98) + slope(43, 90),
    "cranial-base": 90 - SN + slope(28, 40),
    "nasolabial": slope(4, 8) + slope(12, 2),
    "soft-convexity": slope(6, 70) + slope(6, 52),
    "facial-thirds": 70 / 67,
    "OP-SN": BISECTING - SN,
    "occlusal-cant": BISECTING,
    "Wits": (6 * 29.5 - 38 * 6) / hypot(29.5, 6),
}


def test_every_measurement_matches_its_worked_value():
    assert BY_HAND.keys() | OF_THE_38.keys() == FORMULAS.keys()
    assert values() == pytest.approx(BY_HAND, abs=0.006)
    assert values()["FHI"] == pytest.approx(BY_HAND["FHI"], abs=0.00006)
    assert {id_: values(FULL_HEAD)[id_] for id_ in OF_THE_38} == pytest.approx(OF_THE_38, abs=0.006)


def test_a_columella_point_at_the_nostril_does_not_make_the_nasolabial_angle_obtuse():
    assert values(FULL_HEAD | {"Cm": (150, 101)})["nasolabial"] == values()["nasolabial"]


def test_38_points_complete_every_analysis_and_name_their_stand_in():
    result = add_analysis(head(FULL_HEAD), "f")
    assert rows(result).keys() >= {(norm.analysis, norm.measurement) for norm in load_norms()}
    assert "Wits appraisal (bisecting)" in {each.name for each in result.measurements}


@given(
    st.integers(0, 99),
    st.floats(-180, 180),
    st.booleans(),
    st.complex_numbers(max_magnitude=500),
    st.floats(0.05, 2),
    st.floats(0.05, 2),
)
def test_measurements_ignore_pose_and_pixel_shape(seed, turn, mirror, shift, width, height):
    points = jittered(seed)
    moved = {
        id_: complex(-x if mirror else x, y) * np.exp(1j * np.radians(turn)) + shift for id_, (x, y) in points.items()
    }
    pixels = {id_: (point.real / width, point.imag / height) for id_, point in moved.items()}
    assert values(pixels, (width, height)) == pytest.approx(values(points), abs=0.011)


@given(st.integers(0, 999))
def test_identities(seed):
    points = jittered(seed)
    found = values(points)
    palate, ab = (np.subtract(points[b], points[a]) for a, b in (("ANS", "PNS"), ("A", "B")))
    assert found["APDI"] == pytest.approx(np.degrees(np.arccos(palate @ ab / hypot(*palate) / hypot(*ab))), abs=0.01)
    assert found["FMA"] + found["IMPA"] + found["FMIA"] == pytest.approx(180, abs=0.02)
    assert hypot(found["overjet"], found["overbite"]) == pytest.approx(abs(found["MW"]), abs=0.02)


def test_19_points_measure_the_bite_by_frankfort_and_say_so():
    result = add_analysis(head({id_: HEAD[id_] for id_ in ISBI_LANDMARKS} | {"UIT": (130, 123)}))
    found = {each.id: each for each in result.measurements}
    assert (found["overjet"].value, found["overbite"].value, found["MW"].value) == (-3, -4, -5)
    assert "Frankfort" in found["overjet"].name
    assert "Wits" not in {each.name for each in result.analyses}


def test_unknown_spacing_leaves_out_lengths_and_says_how_to_calibrate():
    result = add_analysis(head(spacing=None))
    assert {each.unit for each in result.measurements} == {"deg", "ratio", "%"}
    assert "To calibrate" in result.warnings[0]


@pytest.mark.parametrize("pair", [("S", "N"), ("A", "N"), ("Po", "Or")])
def test_coinciding_points_give_a_warning_and_no_number(pair):
    result = add_analysis(head(HEAD | {pair[0]: HEAD[pair[1]]}))
    assert not {"SNA", "FMA"} <= {each.id for each in result.measurements}
    assert np.isfinite([each.value for each in result.measurements]).all()
    assert "coincide" in result.warnings[0]


def test_a_point_outside_the_film_is_named_until_a_person_places_it():
    result = replace(head({id_: HEAD[id_] for id_ in HEAD if id_ != "Me"}), outside=("Me", "S"))
    assert "Left out as outside the film, with the measurements that need them: Me." in add_analysis(result).warnings


def test_an_interval_follows_from_the_radii():
    found = {each.id: each for each in add_analysis(head(radius=2.448)).measurements}
    assert np.diff(found["ANS-Me"].interval95)[0] == pytest.approx(
        factors().get("ANS-Me", 1) * 2 * 1.96 * 2**0.5, rel=0.06
    )
    assert add_analysis(head()).measurements[0].interval95 is None


@pytest.mark.parametrize(
    ("id_", "value", "expected"),
    [
        ("ANB", 3.2, "normal"),
        ("ANB", 5.71, "Class II"),
        ("APDI", 86, "Class III"),
        ("MW", 0, "edge to edge"),
        ("MW", -1, "cross bite"),
        ("MW", 1, "small incisor separation"),
        ("Wits", 1, None),
    ],
)
def test_isbi_classes(id_, value, expected):
    assert isbi_class(id_, value) == expected


def rows(result):
    return {
        (analysis.name, row.id): (row.normal, row.finding)
        for analysis in result.analyses
        for row in analysis.comparisons
    }


def test_sex_picks_among_norms():
    assert rows(add_analysis(head(), "F"))["McNamara", "ANS-Me"] == ((62.6, 70.8), "normal")
    assert rows(add_analysis(head(), "male"))["McNamara", "ANS-Me"] == ((69.6, 79.6), "short")
    assert rows(add_analysis(head()))["McNamara", "ANS-Me"] == (None, None)


def test_own_norms_take_precedence(tmp_path):
    (tmp_path / "n.csv").write_text(
        "Analysis;Measurement;Mean;SD\n;fma;20;1,5\nsteiner;SNA;90;1\n;ANS-Me;60;1\n;ODI;2;1\n"
    )
    found = rows(add_analysis(head(), "male", load_norms(tmp_path / "n.csv")))
    assert found["Tweed", "FMA"] == found["Downs", "FMA"] == ((18.5, 21.5), "high angle")
    assert found["Steiner", "SNA"] == ((89, 91), "retrusive maxilla")
    assert found["McNamara", "ANS-Me"][0] == (59, 61)
    assert found["Own norms", "ODI"] == ((1, 3), "high")
    assert found["ISBI 2015", "SNA"][0] == (79.4, 83.2)


@pytest.mark.parametrize(
    ("row", "cause"), [("XYZ,1,1", "not one of"), ("SNA,82,0", "positive sd"), ("SNA,82,2\nSNA,80,2", "second norm")]
)
def test_wrong_norms(row, cause, tmp_path):
    (tmp_path / "n.csv").write_text(f"measurement,mean,sd\n{row}\n")
    with pytest.raises(InputError, match=cause):
        load_norms(tmp_path / "n.csv")


@pytest.mark.parametrize(("scale", "spacing", "expected"), [(1, None, 5), (1, 0.1, 5), (10, 0.1, 5), (10, None, None)])
def test_markups_from_slicer_are_mm_only_at_a_heads_size(scale, spacing, expected, tmp_path):
    points = [{"label": id_, "position": [x * scale, y * scale, 0]} for id_, (x, y) in HEAD.items()]
    (tmp_path / "a.mrk.json").write_text(json.dumps({"markups": [{"controlPoints": points}]}))
    assert {each.id: each.value for each in analyze(tmp_path / "a.mrk.json", spacing=spacing).measurements}.get(
        "MW"
    ) == expected


def test_an_unlikely_spacing_and_doubtful_points_are_flagged():
    result = head(spacing=(3.0, 3.0))
    warnings = add_analysis(
        replace(result, landmarks=(replace(result.landmarks[0], doubtful=True), *result.landmarks[1:])), "f"
    ).warnings
    assert "354 mm" in warnings[0]
    assert warnings[1].endswith(": S.")


@given(st.lists(st.sampled_from([1, 5, 40, 250]), min_size=len(HEAD), max_size=len(HEAD)))
def test_every_interval_holds_its_value(radii):
    landmarks = tuple(replace(each, radius95=radius) for each, radius in zip(head().landmarks, radii, strict=True))
    for each in add_analysis(replace(head(), landmarks=landmarks)).measurements:
        assert each.interval95[0] <= each.value <= each.interval95[1]


def test_a_very_wide_radius_leaves_its_finding_open():
    landmarks = tuple(replace(each, radius95=150 if each.id in ("S", "Go") else 2) for each in head().landmarks)
    found = {each.id: each for each in add_analysis(replace(head(), landmarks=landmarks)).measurements}
    assert found["bjork-sum"].interval95[0] < 390 < 402 < found["bjork-sum"].interval95[1]


@pytest.mark.parametrize("pair", [("S", "N"), ("Po", "Or"), ("Go", "Me"), ("ANS", "PNS"), ("UIA", "UIT"), None])
def test_a_head_that_cannot_be_one_is_flagged(pair):
    on_a_line = {id_: (7 * index, 3 * index) for index, id_ in enumerate(HEAD, 1)}
    points = HEAD | {pair[0]: HEAD[pair[1]], pair[1]: HEAD[pair[0]]} if pair else on_a_line
    assert "cannot be a head's" in add_analysis(head(points)).warnings[0]
    assert add_analysis(head(), "f").warnings == ()


def test_no_real_head_is_flagged(shared):
    for path in (shared / "isbi2015").glob("400_*/0*.txt"):
        assert "cannot be" not in " ".join(analyze(path).warnings), path


def test_mcnamaras_norms_shrink_for_a_life_size_film():
    def comparison(image):
        (analysis,) = (
            each for each in add_analysis(replace(head(), image=image), "f").analyses if each.name == "McNamara"
        )
        return next((row.normal, row.note) for row in analysis.comparisons if row.id == "Co-Gn")

    image = head().image
    assert comparison(image) == ((114.9, 125.5), "enlargement unknown")
    assert comparison(image.calibrated(ruler=(0, 0, 10, 0, 10))) == ((106.39, 116.2), "norm at life size")
    assert rows(add_analysis(head()))["Downs", "FMA"][0] == (18.7, 25.1)


@pytest.mark.parametrize("heading", ["Sex (M/F)", "Gender [f, m]", "sex m/f"])
def test_a_norm_for_one_sex_is_not_used_for_the_other(heading, tmp_path):
    (tmp_path / "n.csv").write_text(f"measurement;{heading};Mean (deg);SD\nSNA;F;70;2\n")
    found = [rows(add_analysis(head(), sex, load_norms(tmp_path / "n.csv")))["Steiner", "SNA"][0] for sex in "fm"]
    assert found == [(68, 72), (80, 84)]


def test_a_column_of_sexes_under_another_name_is_an_error(tmp_path):
    (tmp_path / "n.csv").write_text("measurement,Geschlecht,mean,sd\nSNA,F,70,2\n")
    with pytest.raises(InputError, match="'Geschlecht' seems to give the sex"):
        load_norms(tmp_path / "n.csv")
