"""The eight measurements of the ISBI 2015 challenge, and their classes.

These bands are for the benchmark: its ANB band, for one, is not the clinical 2 +/- 2 degrees.
"""

BENCHMARK = "ISBI 2015"

#: For each measurement: the normal band, bounds included, and the classes below and above it.
BANDS = {
    "SNA": (79.4, 83.2, "retrognathic maxilla", "prognathic maxilla"),
    "SNB": (74.6, 78.7, "retrognathic mandible", "prognathic mandible"),
    "ANB": (3.2, 5.7, "Class III", "Class II"),
    "ODI": (68.4, 80.5, "open-bite tendency", "deep-bite tendency"),
    "APDI": (77.6, 85.2, "Class II", "Class III"),
    "FHI": (0.65, 0.75, "long face", "short face"),
    "SN-GoGn": (26.8, 31.4, "low angle", "high angle"),
    # The challenge has no class for 0 to 2 mm, so "small incisor separation" is ours.
    "MW": (2.0, 4.5, "small incisor separation", "large incisor separation"),
}


def isbi_class(id_: str, value: float) -> str | None:
    """The class of a value, or None for a measurement that is not one of the eight."""
    if id_ not in BANDS:
        return None
    if id_ == "MW" and value <= 0:
        return "cross bite" if value < 0 else "edge to edge"
    low, high, below, above = BANDS[id_]
    return below if value < low else above if value > high else "normal"
