"""Which of the patients that files, manifests and people name are one person."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from monai_dental.anatomy.facts import OF_A_PATIENT, Facts, Source, merge
from monai_dental.anatomy.patients import name_key
from monai_dental.errors import InputError
from monai_dental.io.files import short_hash
from monai_dental.records.current import Current


def claim_key(claim: Facts) -> str:
    return short_hash(name_key(claim.name or ""), (claim.id or "").casefold(), claim.birth_date, str(claim.sex))


class Patients:
    """One ID is one person, however the name is spelt. A name is one if it fits only one.

    Those who differ in ID, birth date or sex are two people, and so are those who were entered apart.

    Args:
        entered: the patients that a person entered, by key.
        claims: whom images name otherwise.
    """

    def __init__(self, entered: Mapping[str, Facts], claims: Iterable[Facts]) -> None:
        self.by_key = dict(entered)
        self._by_word: dict[str, set[str]] = defaultdict(set)
        self._claims: dict[str, str] = {}
        for key, facts in entered.items():
            self._index(key, facts)
        distinct = {claim_key(each): each.only(*OF_A_PATIENT) for each in claims if each.names_a_patient}
        for claimed, claim in sorted(distinct.items(), key=lambda each: (_telling(each[1]), each[0]), reverse=True):
            self._claims[claimed] = key = self.find(claim) or claimed
            self.by_key[key] = _completed(self.by_key.get(key, claim), claim)
            self._index(key, claim)

    def _index(self, key: str, facts: Facts) -> None:
        for word in _words(facts):
            self._by_word[word].add(key)

    def find(self, claim: Facts) -> str | None:
        """The key of the one person that a claim can mean."""
        if key := self._claims.get(claim_key(claim)):
            return key
        for word in _words(claim):
            if fitting := [key for key in self._by_word.get(word, ()) if not self.by_key[key].contradicts(claim)]:
                return fitting[0] if len(fitting) == 1 else None
        return None

    def completed(self, key: str | None, facts: Facts) -> Facts:
        """An image's facts, with all that is known of its patient."""
        return _completed(self.by_key[key], facts) if key in self.by_key else facts


def one_patient(images: Mapping[Path, Current]) -> Facts:
    """All that some images say of their patient. Raises ``InputError`` if they are of two."""
    patients = Patients({}, (each.facts for each in images.values()))
    whose = {
        path: replace(each, facts=patients.completed(patients.find(each.facts), each.facts))
        for path, each in images.items()
    }
    for (first, one), (second, other) in combinations(whose.items(), 2):
        if one.is_of_another(other):
            raise InputError(
                f"{first} and {second} are of two patients, {one.facts.description} and {other.facts.description}"
            )
    return merge(*(each.facts for each in whose.values())).only(*OF_A_PATIENT)


def visit_dates(images: Mapping[Path, Facts]) -> dict[Path, str]:
    """For each undated image in a subfolder whose other images a camera dates to one day, that day.

    Such a subfolder is one visit, and a film that was exported as a JPEG has no date to keep it with the photos.
    """
    days = defaultdict(set)
    for path, facts in images.items():
        if facts.date and path.parent != Path():
            days[path.parent].add(facts.date if facts.sources["date"] is Source.CAMERA else None)
    undated = (path for path, facts in images.items() if not facts.date and len(days[path.parent]) == 1)
    return {path: day for path in undated for day in days[path.parent] if day}


def _words(facts: Facts) -> list[str]:
    return [*([f"ID {facts.id.casefold()}"] if facts.id else []), *([name_key(facts.name)] if facts.name else [])]


def _telling(claim: Facts) -> tuple[bool, bool, int, int]:
    return bool(claim.id), bool(claim.birth_date), max(claim.sources.values()), len(claim.known())


def _completed(patient: Facts, facts: Facts) -> Facts:
    known = patient.known(*OF_A_PATIENT)
    return replace(facts, **known, sources={**facts.sources, **{name: patient.sources[name] for name in known}})
