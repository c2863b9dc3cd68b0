from dataclasses import replace

import numpy as np
import pytest

from monai_dental.analysis.comparison import compare
from monai_dental.analysis.conventions import in_one_convention, table, without_offsets
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.results import CephResult, Landmark, ModelInfo, Placer

FACE = table("mean")
AS_ISBI = {id_: point + table("isbi").get(id_, 0) for id_, point in FACE.items()}
OLD, NEW = ModelInfo("ceph_tracing", "0.2.0"), ModelInfo("ceph_tracing", "0.3.0")


def tracing(points, model, spacing=(0.1, 0.1)):
    landmarks = tuple(
        Landmark(id_, id_, (point.real + 60) / spacing[0], (point.imag + 40) / spacing[1], 10, placed_by=Placer.MODEL)
        for id_, point in points.items()
    )
    return CephResult(ImageInfo(2000, 2000, spacing), model, landmarks)


def changes(before, after):
    return {each.id: each.change for each in compare(before, after).changes}


@pytest.mark.parametrize("mirror", [np.positive, np.conjugate])
@pytest.mark.parametrize("turn", [1, 10j, -3 + 4j])
def test_offsets_turn_and_scale_with_the_head(mirror, turn):
    moved = without_offsets({id_: mirror(point * turn) + 99 for id_, point in AS_ISBI.items()}, "isbi")
    assert moved == pytest.approx({id_: mirror(point * turn) + 99 for id_, point in FACE.items()}, abs=0.03 * abs(turn))


def test_a_molars_contact_lies_in_front_of_its_cusp_and_further_from_the_bite():
    moved = without_offsets(FACE, "aariz")
    upper, lower = (moved[id_] - FACE[id_] for id_ in ("U6", "L6"))
    assert min(upper.real, lower.real, -upper.imag, lower.imag) > 1


@pytest.mark.parametrize("model", [OLD, ModelInfo("ceph_landmarks", "0.1.0")])
def test_a_change_of_convention_is_no_change_in_the_patient(model):
    old, new = tracing(AS_ISBI, model, (0.1, 0.15)), tracing(FACE, NEW)
    assert max(map(abs, changes(replace(old, model=NEW), new).values())) > 2
    for found in (changes(old, new), changes(new, old)):
        assert max(map(abs, found.values())) < 0.1


def test_a_real_change_remains():
    advanced = tracing(FACE | {"A": FACE["A"] + 3}, NEW)
    true = changes(tracing(FACE, NEW), advanced)["SNA"]
    assert true > 3
    assert changes(tracing(AS_ISBI, OLD), advanced)["SNA"] == pytest.approx(true, abs=0.05)


def test_a_persons_point_stays():
    old = tracing(AS_ISBI, OLD)
    placed = replace(old.landmarks[0], placed_by=Placer.PERSON)
    moved, _ = in_one_convention(replace(old, landmarks=(placed, *old.landmarks[1:])), tracing(FACE, NEW))
    assert moved.landmarks[0] == placed
    assert moved.landmarks[1] != old.landmarks[1]


@pytest.mark.parametrize("other", [OLD, None, ModelInfo("ceph_tracing", "0.3.0+0123456789"), ModelInfo("v1", "0.3.0")])
def test_tracings_of_one_convention_or_of_an_unknown_one_stay(other):
    pair = tracing(AS_ISBI, OLD), tracing(FACE, other)
    assert in_one_convention(*pair) == pair
