"""Calibrate each measurement's 95 % interval on a landmark model's validation films, and write the table of factors.

    python scripts/interval_factors.py DATA [--bundle ceph_tracing]

It also prints how often each interval holds when the film in question has no say in the factor.
"""

import argparse
from collections import defaultdict

import numpy as np
from scipy.stats import chi2

from monai_dental import CephModel
from monai_dental.analysis.intervals import FACTORS, landmark_samples, spread
from monai_dental.analysis.measurements import measure
from monai_dental.data import landmark_cases
from monai_dental.io.tables import write_table
from monai_dental.tasks.ceph_scoring import labelled

#: How sure we want to be that so few films have not made the errors look smaller than they are.
CONFIDENCE = 0.75


def factor(ratios: np.ndarray) -> float:
    """The 95 % bound of errors that are Gaussian about 0, from an upper confidence limit of their deviation."""
    return 1.96 * float(np.sqrt((ratios**2).sum() / chi2.ppf(1 - CONFIDENCE, len(ratios))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--bundle", default="ceph_tracing")
    arguments = parser.parse_args()
    model, errors = CephModel(arguments.bundle), defaultdict(list)
    for case in landmark_cases(arguments.data, model.landmarks, "validation"):
        result = model.predict(case["image"], spacing=case.get("spacing"))
        true = {each.name: each.value for each in labelled(result, model.landmarks, case["label"]).measurements}
        draws = measure(landmark_samples(result))
        for each in (each for each in result.measurements if each.name in true):
            errors[each.id].append((true[each.name] - each.value) / (np.ptp(spread(each.unit, draws[each.id])) / 2))

    write_table(
        ("id", "factor"), ({"id": id_, "factor": round(factor(np.array(errors[id_])), 2)} for id_ in errors), FACTORS
    )
    for id_, ratios in errors.items():
        held = sum(abs(ratio) <= factor(np.delete(ratios, index)) for index, ratio in enumerate(ratios))
        print(f"{id_:<16}{factor(np.array(ratios)):6.2f}   holds on {held} of {len(ratios)} films")


if __name__ == "__main__":
    main()
