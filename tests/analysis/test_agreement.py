import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from monai_dental.analysis.agreement import agreements, kappas, point_biases
from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.analysis.statistics import bland_altman, icc, kappa
from tests.generated import HEAD, head


def test_the_icc_of_shrout_and_fleiss_example():
    """The interval is that of R's psych and of pingouin."""
    value, interval = icc(
        np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float)
    )
    assert (value, *interval) == pytest.approx((0.290, 0.019, 0.761), abs=0.001)
    assert icc(np.array([[1.0, 1], [2, 2]])) == (1, (1, 1))


def test_the_bias_and_kappa_agree_with_scipy_and_scikit_learn():
    rng = np.random.default_rng(0)
    bias, interval, limits, _ = bland_altman(differences := rng.normal(1, 2, 40))
    assert interval == pytest.approx(stats.ttest_1samp(differences, 0).confidence_interval())
    assert limits == pytest.approx(stats.norm.interval(0.95, bias, differences.std(ddof=1)), abs=0.001)
    first = rng.integers(3, size=50).tolist()
    second = np.where(rng.random(50) < 0.7, first, 1).tolist()
    assert kappa(first, second)[0] == pytest.approx(cohen_kappa_score(first, second))


@pytest.mark.parametrize("turn", [lambda x, y: (x, y), lambda x, y: (-x, y), lambda x, y: (y, -x)])
def test_a_points_bias_is_forward_and_down_however_the_film_lies(turn):
    def traced(ahead):
        return add_analysis(
            head({id_: turn(x + ahead * (id_ == "A"), y + 0.5 * ahead * (id_ == "A")) for id_, (x, y) in HEAD.items()})
        )

    pairs = [(traced(ahead + 2), traced(ahead)) for ahead in (-9, -4, 0, 3)]
    assert (point_biases(pairs)["A"].x, point_biases(pairs)["A"].y, point_biases(pairs)["B"].x) == pytest.approx(
        (2, 1, 0)
    )
    assert agreements(pairs)["SNA"].bias == pytest.approx(2, abs=0.15)
    assert (agreements(pairs)["SNB"].bias, kappas(pairs)["Skeletal class"].films) == (0, 4)
