"""How far a figure is rounded wherever a person reads it. The review page's ``figure`` does the same."""

import math


def digits(unit: str) -> int:
    return 3 if unit == "ratio" else 1


def shown(value: float, unit: str) -> float:
    """A half goes away from 0, as it does by hand, whatever the binary fraction makes of it."""
    scale = 10 ** digits(unit)
    return math.copysign(math.floor(abs(value) * scale + 0.500001), value) / scale + 0
