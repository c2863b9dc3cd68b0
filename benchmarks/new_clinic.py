"""What a new clinic gains: submit some films' labels to a server, train, and score the other films."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from monailabel.client import MONAILabelClient
from serving import Case, labelled_films, serving, submit, trained


def scored(client: MONAILabelClient, cases: Sequence[Case], spacing: float) -> tuple[float, float]:
    """The mean error of ISBI's points, and how many of all points are flagged on a film."""
    results = [client.infer("ceph", Path(case["image"]).stem, {})[1]["landmarks"] for case in cases]
    points = np.array([[(each["x"], each["y"]) for each in result[:19]] for result in results])
    error = spacing * np.nanmean(np.linalg.norm(points - [case["label"] for case in cases], axis=-1))
    return error, np.mean([sum(each["doubtful"] for each in result) for result in results])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--spacing", type=float, required=True)
    parser.add_argument("--labels", type=int, default=10)
    parser.add_argument("--bundle", default="ceph_tracing")
    arguments = parser.parse_args()
    cases = labelled_films(arguments.data)
    labelled = cases[::2][: arguments.labels]
    others = cases[1::2] + cases[::2][arguments.labels :]
    with serving(cases, "--spacing", str(arguments.spacing), "--bundle", arguments.bundle) as (client, _):
        for case in labelled:
            submit(client, case)
        before, flagged_before = scored(client, others, arguments.spacing)
        began = time.monotonic()
        summary = trained(client, "ceph")["details"][-1]
        print(f"{len(labelled)} labels, {time.monotonic() - began:.0f} s: {summary}")
        after, flagged = scored(client, others, arguments.spacing)
    print(f"MRE on the other {len(others)} films: {before:.3f} to {after:.3f} mm ({after / before - 1:+.1%})")
    print(f"Points flagged on a film: {flagged_before:.1f} to {flagged:.1f}")


if __name__ == "__main__":
    main()
