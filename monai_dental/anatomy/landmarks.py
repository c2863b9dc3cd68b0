"""Cephalometric landmarks: ids, names and the published sets."""

import re
from collections.abc import Iterable

from monai_dental.errors import InputError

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
    "D": "Centre of the symphysis",
    "Cm": "Columella",
    "Ptm": "Pterygomaxillary fissure",
    "Ba": "Basion",
    "Pt": "Pterygoid point",
    "Bo": "Bolton point",
    "ULv": "Upper vermilion border",
    "LLv": "Lower vermilion border",
    "sGn": "Soft-tissue gnathion",
    "sMe": "Soft-tissue menton",
    "G": "Glabella",
    "C": "Cervical point",
    "U6": "Upper first molar's mesial contact",
    "L6": "Lower first molar's mesial contact",
}

ISBI_LANDMARKS = (
    *("S", "N", "Or", "Po", "A", "B", "Pog", "Me", "Gn", "Go"),
    *("LIT", "UIT", "Ls", "Li", "Sn", "sPog", "PNS", "ANS", "Ar"),
)
AARIZ_LANDMARKS = (
    *("A", "ANS", "B", "Me", "N", "Or", "Pog", "PNS", "Pn", "R", "S", "Ar", "Co", "Gn", "Go"),
    *("Po", "LPM", "LIT", "LMT", "UPM", "UIA", "UIT", "UMT", "LIA", "Li", "Ls", "sN", "sPog", "Sn"),
)
CL2023_LANDMARKS = (
    *ISBI_LANDMARKS,
    *("D", "UIA", "LIA", "Cm", "Ptm", "Co", "Pn", "Ba", "Pt", "Bo"),
    *("ULv", "LLv", "sGn", "sMe", "G", "sN", "C", "U6", "L6"),
)
LANDMARK_SETS: dict[str, tuple[str, ...]] = {
    "isbi": ISBI_LANDMARKS,
    "aariz": AARIZ_LANDMARKS,
    "cl2023": CL2023_LANDMARKS,
}

#: The usual ``face_extent``, about nasion to menton.
HEAD_EXTENT_MM = 110.0

_NUMBER = re.compile(r"(?:lm?[ _-]?|f(?:_\d+)?-)?(\d{1,4})", re.IGNORECASE)
_OTHER_SPELLINGS = {
    "N'": "sN",
    "Pog'": "sPog",
    "Gn'": "sGn",
    "Me'": "sMe",
    "Pg": "Pog",
    "Pg'": "sPog",
    "Labrale superius": "Ls",
    "Labrale inferius": "Li",
    "Point A": "A",
    "Point B": "B",
    "Subspinale": "A",
    "Supramentale": "B",
}


def face_extent(ids: Iterable[str], points: Iterable[Iterable[float]]) -> float:
    """The longer side of the bounding box of the points (K, 2). Where there are enough, only ISBI's count."""
    placed = list(zip(ids, points, strict=True))
    usual = [(id_, point) for id_, point in placed if id_ in ISBI_LANDMARKS]
    axes = zip(*(point for _, point in (usual if len(usual) > 9 else placed)), strict=True)
    return float(max(max(values) - min(values) for values in axes))


def _fold(label: str) -> str:
    return re.sub(r"[\s_-]", "", re.sub("[`\u2019\u2032]", "'", label)).casefold()


_IDS = {
    **{_fold(spelling): id_ for spelling, id_ in _OTHER_SPELLINGS.items()},
    **{_fold(name): id_ for id_, name in LANDMARK_NAMES.items()},
    # Subnasale (Sn) and soft-tissue nasion (sN) differ by case alone, and "SN" means the commoner one.
    **{_fold(id_): id_ for id_ in LANDMARK_NAMES if id_ != "sN"},
}


def landmark_id(label: str) -> str:
    """The id that a label, an id or a name, stands for. Any other label is the user's own point, and its own id."""
    label = label.strip()
    return label if label in LANDMARK_NAMES else _IDS.get(_fold(label), label)


def landmark_ids(labels: Iterable[str]) -> list[str]:
    """The ids for all the labels of one file.

    Where none of them names a landmark or an upper tooth, numbers such as ``7``, ``l7`` and Slicer's ``F-7`` are places
    in ISBI order. Beside names they are not: there, ``L6`` is a lower molar and ``16`` is somebody's note.
    """
    ids = list(map(landmark_id, labels))
    names = [id_ for id_ in ids if not _NUMBER.fullmatch(id_)]
    if any(id_ in LANDMARK_NAMES or re.match(r"u[1-8](?!\d)", id_, re.IGNORECASE) for id_ in names):
        return ids
    numbers = [int(found[1]) if (found := _NUMBER.fullmatch(id_)) else -1 for id_ in ids]
    if 0 in numbers:
        raise InputError("a landmark is numbered 0; number them from 1 in ISBI order, or name them")
    numbered = dict(enumerate(ISBI_LANDMARKS, 1))
    return [numbered.get(number, id_) for number, id_ in zip(numbers, ids, strict=True)]
