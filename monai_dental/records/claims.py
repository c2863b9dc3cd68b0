"""Whose an image is, when its file, the options, a manifest and a person all say something."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from monai_dental.anatomy.facts import OF_A_PATIENT, Facts, Source, merge
from monai_dental.anatomy.notices import Notice
from monai_dental.records.patients import Patients, claim_key

TWO_PATIENTS = Notice("two-patients", "Two patients claim this image. Check whose it is.")


@dataclass(frozen=True)
class About:
    """An image's facts.

    Attributes:
        patient: the key of its patient, if it names one.
        rivals: the other patients who claim it.
    """

    facts: Facts
    patient: str | None = None
    rivals: tuple[Facts, ...] = ()


def merge_claims(layers: Sequence[Facts], overruled: Collection[str]) -> tuple[Facts, tuple[Facts, ...]]:
    """The facts that stand, and the other patients who claim the image, less those whom a person has ``overruled``."""
    claims = sorted((each for each in layers if each.names_a_patient), key=_strength)
    others = [each for each in claims if each.names_another(claims[-1])]
    strongest = _strength(claims[-1]) if claims else None
    # An option or a manifest may give a DICOM file's patient a pseudonym, and keep the rest.
    dropped = [each for each in others if strongest is Source.PERSON or _strength(each) is Source.EARLIER_RUN]
    facts = merge(*(each.without(*OF_A_PATIENT) if each in dropped else each for each in layers))
    rivals = [
        each.only(*OF_A_PATIENT)
        for each in others
        if strongest in (Source.MANIFEST, Source.PERSON) and _strength(each) is not Source.OPTION
        if claim_key(each) not in overruled
    ]
    return facts, tuple(rivals)


def identified(about: About, patients: Patients) -> About:
    key = about.patient or (
        patients.find(about.facts) or claim_key(about.facts) if about.facts.names_a_patient else None
    )
    return replace(about, facts=patients.completed(key, about.facts), patient=key)


def _strength(claim: Facts) -> Source:
    return max(claim.sources[name] for name in claim.known("name", "id"))


def notes_on_facts(about: About, given: Sequence[Facts], image: Path | str) -> list[str]:
    used = about.facts.description
    notes = [f"Two patients claim {image}: {used}, who is used, and {each.description}." for each in about.rivals]
    options = merge(*given)
    for name in options.known():
        overruled = options.sources[name] is Source.OPTION and getattr(options, name) != getattr(about.facts, name)
        if overruled and about.facts.sources.get(name, Source.PERSON) is Source.PERSON:
            notes.append(f"For {image}, the {name.replace('_', ' ')} is the one that was stated on the review page.")
    return notes
