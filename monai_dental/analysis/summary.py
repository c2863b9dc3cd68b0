"""The summary in a clinician's words. Each verdict is a vote of several measurements against their norms.

A measurement's vote is how far it lies from its norm's middle, in halves of the normal range, and at most 3. The mean
vote decides: beyond 1 either way is not normal.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean

from monai_dental.analysis.figures import shown
from monai_dental.anatomy.results import Analysis, Conclusion, Measurement, Unit

#: A mean vote this close to a bound is borderline.
_BORDERLINE = 0.25
_UNITS = {Unit.DEGREES: "\N{DEGREE SIGN}", Unit.MM: " mm", Unit.PERCENT: " %", Unit.RATIO: ""}


@dataclass(frozen=True)
class _Rule:
    """The words for low, normal and high, and each voter as (analysis, measurement, the sign of its vote)."""

    words: tuple[str, str, str]
    voters: tuple[tuple[str, str, int], ...]


_JAW, _TILT, _PLACE = (
    ("retrusive", "normal", "protrusive"),
    ("retroclined", "normally inclined", "proclined"),
    ("retruded", "normally placed", "protruded"),
)
_CLASS = _Rule(
    ("Class III", "Class I", "Class II"),
    (("Steiner", "ANB", 1), ("Wits", "Wits", 1), ("Ricketts", "A-NPog", 1), ("Downs", "AB-plane", -1)),
)
_MAXILLA = _Rule(_JAW, (("Steiner", "SNA", 1), ("Ricketts", "maxillary-depth", 1), ("McNamara", "A-Nperp", 1)))
_MANDIBLE = _Rule(_JAW, (("Steiner", "SNB", 1), ("Ricketts", "facial-angle", 1), ("McNamara", "Pog-Nperp", 1)))
_VERTICAL = _Rule(
    ("low angle", "average", "high angle"),
    (
        ("Steiner", "SN-GoGn", 1),
        ("Tweed", "FMA", 1),
        ("Bjork-Jarabak", "jarabak-ratio", -1),
        ("Ricketts", "facial-axis", -1),
    ),
)
#: For each part, the rules to try in turn. Without apices, only the place of an incisor's tip is known.
_INCISORS = {
    "upper": (
        _Rule(_TILT, (("Dental", "U1-SN", 1), ("Steiner", "U1-NA", 1))),
        _Rule(_PLACE, (("Steiner", "UIT-NA", 1),)),
    ),
    "lower": (
        _Rule(_TILT, (("Dental", "IMPA", 1), ("Steiner", "L1-NB", 1))),
        _Rule(_PLACE, (("Steiner", "LIT-NB", 1), ("Ricketts", "LIT-APog", 1))),
    ),
}
_LIPS = {
    "upper": (_Rule(_JAW, (("Soft tissue", "Ls-Eline", 1), ("Soft tissue", "H-angle", 1))),),
    "lower": (_Rule(_JAW, (("Soft tissue", "Li-Eline", 1),)),),
}
_RULES = (_CLASS, _MAXILLA, _MANDIBLE, _VERTICAL, *chain(*_INCISORS.values(), *_LIPS.values()))
#: For each measurement that votes, the analysis by whose norm it does.
VOTERS = {id_: analysis for rule in _RULES for analysis, id_, _ in rule.voters}


@dataclass(frozen=True)
class _Vote:
    """``side`` is -1, 0 or 1."""

    side: int
    verdict: str
    evidence: str


def _side(vote: float) -> int:
    return (round(vote, 6) > 1) - (round(vote, 6) < -1)


class _Ballot:
    def __init__(self, measurements: Sequence[Measurement], analyses: Sequence[Analysis]) -> None:
        self._measured = {each.id: each for each in measurements}
        self._norms = {(each.name, row.id): row for each in analyses for row in each.comparisons}

    def __call__(self, rule: _Rule) -> _Vote | None:
        votes, sides, evidence = {}, {}, []
        for analysis, id_, sign in rule.voters:
            if (row := self._norms.get((analysis, id_))) and (normal := row.normal):
                value = shown(self._measured[id_].value, self._measured[id_].unit)
                distance = (value - fmean(normal)) / ((normal[1] - normal[0]) / 2)
                sides[id_] = sign * row.side(value)
                votes[id_] = sign * max(-3, min(3, distance)) if sides[id_] else sign * max(-1, min(1, distance))
        if not votes:
            return None
        mean = fmean(votes.values())
        for id_, side in sides.items():
            each = self._measured[id_]
            dissent = f" (disagrees: {rule.words[side + 1]})" if side != _side(mean) else ""
            evidence.append(f"{id_} {shown(each.value, each.unit):.1f}{_UNITS[each.unit]}{dissent}")
        verdict = rule.words[_side(mean) + 1]
        if abs(abs(mean) - 1) < _BORDERLINE:
            verdict += " (borderline)" if _side(mean) else f" (borderline {rule.words[2 * (mean > 0)]})"
        return _Vote(_side(mean), verdict, ", ".join(evidence))

    def parts(self, rules: Mapping[str, Sequence[_Rule]]) -> dict[str, _Vote]:
        found = {part: next(filter(None, map(self, tried)), None) for part, tried in rules.items()}
        return {part: vote for part, vote in found.items() if vote}


def summarise(measurements: Sequence[Measurement], analyses: Sequence[Analysis]) -> Iterator[Conclusion]:
    """A line for each topic that has a measurement."""
    ballot = _Ballot(measurements, analyses)
    if skeletal := ballot(_CLASS):
        yield Conclusion("Skeletal class", skeletal.verdict, skeletal.evidence)
    if jaws := ballot.parts({"maxilla": (_MAXILLA,), "mandible": (_MANDIBLE,)}):
        yield _joined(
            "Jaws", jaws, _cause(skeletal.side, jaws) if skeletal and skeletal.side and len(jaws) == 2 else ""
        )
    if vertical := ballot(_VERTICAL):
        yield Conclusion("Vertical pattern", vertical.verdict, vertical.evidence)
    for topic, rules in (("Incisors", _INCISORS), ("Lips", _LIPS)):
        if votes := ballot.parts(rules):
            yield _joined(topic, votes)


def _cause(skeletal: int, jaws: Mapping[str, _Vote]) -> str:
    causes = [jaw for jaw, sign in (("maxilla", 1), ("mandible", -1)) if jaws[jaw].side == sign * skeletal]
    return ("; neither alone explains the class", f"; the cause is the {''.join(causes)}", "; both are the cause")[
        len(causes)
    ]


def _joined(topic: str, votes: Mapping[str, _Vote], more: str = "") -> Conclusion:
    verdict = ", ".join(f"{part} {vote.verdict}" for part, vote in votes.items())
    return Conclusion(topic, verdict + more, "; ".join(vote.evidence for vote in votes.values()))
