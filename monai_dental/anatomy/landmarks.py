"""Cephalometric landmarks: ids, names and the published sets."""

import re

LANDMARK_NAMES = {
    "S": "Sella",
    "N": "Nasion",
    "Or": "Orbitale",
    "Po": "Porion",
    "A": "A-point",
    "B": "B-point",
    "Pog": "Pogonion",
    "Me": "Menton",
    "Gn": "Gnathion",
    "Go": "Gonion",
    "LIT": "Lower incisor tip",
    "UIT": "Upper incisor tip",
    "Ls": "Upper lip",
    "Li": "Lower lip",
    "Sn": "Subnasale",
    "sPog": "Soft-tissue pogonion",
    "PNS": "Posterior nasal spine",
    "ANS": "Anterior nasal spine",
    "Ar": "Articulare",
    "Pn": "Pronasale",
    "R": "Ramus",
    "Co": "Condylion",
    "LPM": "Lower second premolar cusp",
    "LMT": "Lower molar cusp",
    "UPM": "Upper second premolar cusp",
    "UIA": "Upper incisor apex",
    "UMT": "Upper molar cusp",
    "LIA": "Lower incisor apex",
    "sN": "Soft-tissue nasion",
}

ISBI_LANDMARKS = tuple(LANDMARK_NAMES)[:19]
AARIZ_LANDMARKS = (
    *("A", "ANS", "B", "Me", "N", "Or", "Pog", "PNS", "Pn", "R", "S", "Ar", "Co", "Gn", "Go"),
    *("Po", "LPM", "LIT", "LMT", "UPM", "UIA", "UIT", "UMT", "LIA", "Li", "Ls", "sN", "sPog", "Sn"),
)
LANDMARK_SETS: dict[str, tuple[str, ...]] = {"isbi": ISBI_LANDMARKS, "aariz": AARIZ_LANDMARKS}

#: The usual length of the longer side of the landmarks' bounding box, about nasion to menton.
HEAD_EXTENT_MM = 110.0

_OTHER_SPELLINGS = {
    "N'": "sN",
    "Pog'": "sPog",
    "Pg": "Pog",
    "Pg'": "sPog",
    "Labrale superius": "Ls",
    "Labrale inferius": "Li",
    "Point A": "A",
    "Point B": "B",
    "Subspinale": "A",
    "Supramentale": "B",
}


def _fold(label: str) -> str:
    return re.sub(r"[\s_-]", "", re.sub("[`\u2019\u2032]", "'", label)).casefold()


_IDS = {
    **{_fold(spelling): id_ for spelling, id_ in _OTHER_SPELLINGS.items()},
    **{_fold(name): id_ for id_, name in LANDMARK_NAMES.items()},
    # Subnasale (Sn) and soft-tissue nasion (sN) differ by case alone, and "SN" means the commoner one.
    **{_fold(id_): id_ for id_ in LANDMARK_NAMES if id_ != "sN"},
}


def landmark_id(label: str) -> str:
    """Return the id that an annotation's label stands for.

    A label is an id, a name, or a position in ISBI order such as ``7``, ``l7`` or Slicer's ``F-7``.
    Any other label is a landmark of the user's own, and is its own id.
    """
    label = label.strip()
    if label in LANDMARK_NAMES:
        return label
    number = re.fullmatch(r"(?:lm?[ _-]?|f(?:_\d+)?-)?(\d+)", label, re.IGNORECASE)
    if number and 1 <= int(number[1]) <= len(ISBI_LANDMARKS):
        return ISBI_LANDMARKS[int(number[1]) - 1]
    if number and int(number[1]) == 0:
        return "0"
    return _IDS.get(_fold(label), label)
