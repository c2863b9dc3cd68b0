"""Putting images into a patient's visits, and the chart that a visit's photos make."""

import secrets
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

from pydantic import FailFast

from monai_dental.analysis.chart import chart_content, visit_chart
from monai_dental.anatomy.facts import OF_A_PATIENT, Facts, Source
from monai_dental.anatomy.results import TeethResult
from monai_dental.errors import InputError
from monai_dental.label.errors import ConflictError, NotFoundError
from monai_dental.label.storage import Storage
from monai_dental.records.patients import Patients, claim_key
from monai_dental.review.editor import Edit, Editor
from monai_dental.review.listing import Listed, Listing

#: More photos than these are not taken for one visit's.
MOST_PHOTOS = 12


@dataclass(frozen=True)
class Placed:
    """An image as the list showed it, and the date of the visit that it is put into."""

    file: str
    version: str
    date: str | None = None


@dataclass(frozen=True)
class Entering:
    """
    Attributes:
        patient: all their facts; or None, to take the images from the patient that a person gave them to.
        key: of a patient who is in the list.
    """

    images: Annotated[list[Placed], FailFast()]
    patient: Facts | None = None
    key: str | None = None


def enter(entering: Entering, listing: Listing, storage: Storage) -> None:
    """State a patient and the images of their visits, in one step."""
    listed = {(each.entry.name, each.entry.version): each for each in listing.images()}
    if any((each.file, each.version) not in listed for each in entering.images):
        raise ConflictError("an image has been moved or replaced since it was listed; try again")
    key, patient, patients = None, Facts(), {}
    if entering.patient:
        patient, known = _typed(entering.patient), listing.patients.by_key
        if (key := _key_of(patient, entering.key, listing.patients)) in known and key != entering.key:
            patient = replace(known[key], **patient.known())
        # A namesake whom only files name is entered too, since the two would else be taken for one.
        patients = {other: each for other, each in known.items() if each.name and not each.is_another(patient)}
        patients[key] = patient
    # A patient whom only files name keeps those images, whatever the name becomes.
    dates = {place: each.about.facts.date for place, each in listed.items() if key and each.about.patient == key}
    dates |= {(each.file, each.version): (key and each.date) or None for each in entering.images}
    if key:
        _check_copies([listed[place] for place in dates], listed.values(), storage.records.statements.patients, key)
    for date in {None, *dates.values()}:
        replace(patient, date=date).check()
    stated = (_stated(listed[place], key, date) for place, date in dates.items())
    storage.records.state(
        storage.workspace,
        patients={other: each.known(*OF_A_PATIENT) for other, each in patients.items()},
        images={image: fields for image, fields in stated if image},
    )


def _check_copies(chosen: Sequence[Listed], images: Iterable[Listed], entered: Collection[str], key: str) -> None:
    """All copies of an image have one patient, so giving one away must not take another along unseen."""
    names, copies = {each.entry.name for each in chosen}, {each.pixels: each for each in chosen if each.pixels}
    for each in images:
        is_anothers = each.about.patient in entered and each.about.patient != key
        if is_anothers and each.pixels in copies and each.entry.name not in names:
            raise ConflictError(
                f"{copies[each.pixels].entry.name} is the same image as {each.entry.name}, which is of "
                f"{each.about.facts.description}; leave it out, or select both"
            )


def _typed(patient: Facts) -> Facts:
    name, id_ = (" ".join((text or "").split()) or None for text in (patient.name, patient.id))
    if not (name or id_):
        raise InputError("give the patient's name or ID")
    return replace(patient, name=name, id=id_, birth_date=patient.birth_date or None).only(*OF_A_PATIENT)


def _key_of(patient: Facts, chosen: str | None, patients: Patients) -> str:
    """A new patient who has the ID of a known one is that one."""
    if chosen and chosen not in patients.by_key:
        raise NotFoundError("that patient is no longer in the list; try again")
    same_id = [
        key
        for key, each in patients.by_key.items()
        if patient.id and (each.id or "").casefold() == patient.id.casefold()
    ]
    if chosen in same_id or not same_id:
        return chosen or secrets.token_hex(8)
    if chosen or patients.by_key[same_id[0]].contradicts(patient):
        raise ConflictError(
            f"this ID is that of {patients.by_key[same_id[0]].description}; choose that patient, or another ID"
        )
    return same_id[0]


def _stated(image: Listed, key: str | None, date: str | None) -> tuple[str, dict[str, Any]]:
    """An image's key, and what is said of it. Whoever else it names is known to the person, and overruled."""
    studies = image.app.source
    entry = studies.entry(image.id)
    identity = studies.identity(entry)
    saved = [each.stated for each in studies.records.labels.history(identity)]
    claims = [*saved, *studies.given(entry), *([entry.image.facts] if entry.image else [])]
    fields: dict[str, Any] = {
        "patient": key,
        "overrules": sorted({claim_key(each) for each in claims if each.names_a_patient}),
    }
    if date != image.about.facts.date or image.about.facts.sources.get("date") is Source.FOLDER_NAME:
        fields["date"] = date
    return next(iter(identity.keys), ""), fields


def visit_content(editor: Editor, images: Sequence[Listed], image_id: str, edit: Edit) -> dict[str, Any]:
    """The open photo counts as it is shown, and the others of its visit as they were last saved."""
    own, visits = editor.result(image_id, edit), {each.id: each.visit for each in images if each.app is editor.app}
    others = [id_ for id_, visit in visits.items() if id_ != image_id and visit and visit == visits.get(image_id)]
    found = {image_id: own}
    for id_ in others if len(others) < MOST_PHOTOS else ():
        with suppress(InputError):
            found[id_] = editor.result(id_, editor.accepted(id_))
    photos = {id_: each for id_, each in found.items() if isinstance(each, TeethResult)}
    return {
        "photos": [
            {"image": id_, "view": each.view.title_words, "file": editor.file_name(id_)} for id_, each in photos.items()
        ],
        "chart": chart_content(visit_chart(list(photos.values()))),
        "in_a_visit": bool(visits.get(image_id)),
        "summary": [asdict(each) for each in own.summary],
    }
