import numpy as np

from monai_dental.analysis.dentition import doubts_about, list_teeth


def test_a_tooth_is_flagged_under_the_documented_confidence():
    (notice,) = doubts_about(list_teeth(np.array([[11, 12, 13]]), {11: 0.8, 12: 0.79, 13: 0.95}))
    assert notice == "Check the number and outline of: 12."
