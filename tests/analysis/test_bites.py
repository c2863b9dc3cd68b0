from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from monai_dental import read_result, save
from monai_dental.analysis.analysing import analysed
from monai_dental.analysis.chart import visit_chart
from monai_dental.analysis.corrected import corrected_teeth
from monai_dental.analysis.incisors import incisor_relation
from monai_dental.anatomy.facts import Facts
from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.teeth import Jaw
from monai_dental.io.teeth.labels import read_saved_mask
from tests.generated import teeth_result, toy_bite, toy_mask
from tests.needs import pdf_text


@given(st.integers(-10, 10), st.integers(0, 25), st.floats(-180, 180), st.booleans())
def test_the_incisors_are_measured_however_the_photo_lies(shift, covered, degrees, mirror):
    mask = toy_bite(shift, covered).repeat(2, 0).repeat(2, 1)
    found = incisor_relation(ndimage.rotate(np.fliplr(mask) if mirror else mask, degrees, order=0))
    assert found == pytest.approx((shift / 20, covered / 34), abs=0.03)


def test_an_open_bite_is_told_from_an_open_mouth():
    assert incisor_relation(toy_bite(4, gap=17)) == (0.2, -0.5)
    assert incisor_relation(toy_bite(4, covered=-17)) == (0.2, None)
    assert incisor_relation(toy_bite(missing=[31])) == (None, None)
    assert incisor_relation(toy_bite(4, 17, deciduous=range(1, 6))) == (0.2, 0.5)


def states(*photos):
    return {each.fdi: astuple(each)[1:3] for row in visit_chart(photos).values() for each in row}


def test_a_visits_photos_make_one_chart():
    upper, right = teeth_result(toy_mask(missing=[4])), teeth_result(toy_bite(teeth=range(-6, 1), missing=[14, 45]))
    found = states(upper, right)
    assert [found[fdi] for fdi in (17, 46, 14, 45, 18, 33)] == [
        (state, False) for state in ("seen", "seen", "missing", "not seen", "not seen", "not seen")
    ]
    assert set(visit_chart([upper])) == {Jaw.UPPER}
    assert states(teeth_result(toy_bite(missing=[41, 31])))[41] == ("not seen", False)


def test_views_that_disagree_are_flagged_and_a_correction_decides():
    assert states(teeth_result(toy_mask(missing=[4])), teeth_result(toy_bite()))[14] == ("seen", True)
    assert states(teeth_result(toy_mask(missing=[4]), corrected=True), teeth_result(toy_bite()))[14] == (
        "missing",
        True,
    )
    found = states(teeth_result(toy_bite(deciduous=[5])), teeth_result(toy_mask()))
    assert (found[15], found[85], 55 in found) == (("seen", True), ("seen", False), False)


def test_a_correction_brings_the_dentition_and_the_measurements_up_to_date():
    result = analysed(corrected_teeth(teeth_result(toy_bite()), toy_bite(-4, deciduous=[4, 5])), Facts())
    assert (result.jaw, result.view, result.dentition, result.midline_shift) == ("both", "frontal", "mixed", -0.2)
    assert (corrected_teeth(result, np.pad(toy_mask(), ((0, 0), (0, 150)))).view, result.corrected) == ("upper", True)


def test_a_childs_bite_survives_every_file(tmp_path):
    result = teeth_result(toy_bite(4, 17, deciduous=[3, 4, 5], missing=[12]), notation=Notation.UNIVERSAL)
    save(result, tmp_path / "a", ["json", "mask", "nrrd", "nifti", "pdf"])
    assert read_result(tmp_path / "a.json") == result
    for suffix in (".mask.png", ".seg.nrrd", ".mask.nii.gz"):
        assert np.array_equal(read_saved_mask(tmp_path / f"a{suffix}", result.image), result.mask)
    text = " ".join(pdf_text(tmp_path / "a.pdf").split())
    for words in (
        "(Universal)",
        "Frontal view",
        "Mixed dentition",
        "to the patient's left off by 20 % of an upper incisor's width",
    ):
        assert words in text
    assert ("Overbite: about 50 %" in text, "55" in text) == (True, False)
