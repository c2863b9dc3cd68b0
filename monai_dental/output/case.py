"""From a patient's images and what is on record about them to the case, for the command and the page alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from monai_dental.analysis.analysing import analysed
from monai_dental.analysis.case import Case, Record, Visit, build_case, build_visit
from monai_dental.analysis.norms import load_norms
from monai_dental.analysis.problems import NOTES
from monai_dental.analysis.visits import group_visits
from monai_dental.anatomy.images import Image
from monai_dental.anatomy.results import Result, TeethResult
from monai_dental.anatomy.slots import FACES, Slot
from monai_dental.errors import RefusedError
from monai_dental.output.presenting import Presentation
from monai_dental.records.current import Current
from monai_dental.records.patients import one_patient
from monai_dental.records.statements import Statements
from monai_dental.reports.previews import preview
from monai_dental.tasks.slots import slot_of, symmetry, unanalysed_slot

MOST_IMAGES = 100


@dataclass(frozen=True)
class Gathered:
    """What a case keeps of an image: neither its pixels nor its mask, so that many take little memory."""

    current: Current
    slot: Slot
    marks: Result | None
    preview: bytes
    symmetry: float


def gathered(current: Current, picture: Image, marks: Result | None) -> Gathered:
    """Raises ``RefusedError`` for an image that is no record. A person's choice of slot overrules a refusal."""
    placed = current.correction or current.chosen
    if current.facts.slot or marks is None:
        slot = current.facts.slot
    elif placed:
        slot = Slot(marks.view) if isinstance(marks, TeethResult) else Slot.LATERAL_FILM
    else:
        slot = unanalysed_slot(picture.pixels) if marks.refusal else slot_of(marks, picture.pixels)
    if slot is None:
        raise RefusedError(str(marks and marks.refusal), picture.path)
    marks = marks if slot.is_analysed else None
    small = preview(picture, marks)
    if isinstance(marks, TeethResult):
        measured = analysed(marks, current.facts)
        marks = replace(measured, mask=None, warnings=marks.warnings)
    return Gathered(
        current,
        slot,
        marks and replace(marks, picture=None),
        small,
        symmetry(picture.pixels) if slot is Slot.FACE else 0,
    )


def _face_slots(images: Mapping[str, Gathered]) -> dict[str, Slot]:
    """Of a visit's three faces, the least symmetric is the profile. The others keep the order of their names."""
    loose = sorted(name for name, each in images.items() if each.slot is Slot.FACE and not each.current.facts.slot)
    taken = {each.slot for name, each in images.items() if name not in loose}
    free, slots = [slot for slot in (Slot.FACE, Slot.SMILE, Slot.PROFILE) if slot not in taken], {}
    if Slot.PROFILE in free and len(loose) >= len(free):
        loose.remove(side := min(loose, key=lambda name: images[name].symmetry))
        slots[side] = free.pop()
    return slots | dict(zip(loose, free, strict=False))


def assemble(
    images: Mapping[str, Gathered],
    statements: Statements,
    shown: Presentation,
    norms: Path | None,
    left_out: Sequence[str] = (),
) -> Case:
    """Raises ``InputError`` if the images are of two patients.

    Args:
        images: by their paths in the patient's folder.
        left_out: the names of the images that could not be used.
    """
    patient = one_patient({Path(name): each.current for name, each in images.items()})
    dates = {name: each.current.facts.date for name, each in images.items()}
    groups, ordered = group_visits(dates, {name: each.slot for name, each in images.items()})
    whole, visits = replace(shown, analyses=()), list[Visit]()
    for number, group in enumerate(groups, 1):
        own, records = {name: images[name] for name in group.names}, []
        faces = _face_slots(own)
        for name, each in own.items():
            if shown.anonymous and each.slot in FACES:
                continue
            facts = replace(each.current.facts, **patient.known(), date=dates[name] or group.date)
            result = each.marks and whole(replace(each.current, facts=facts).finished(each.marks, norms))
            info, about = each.current.header.info, facts.patient
            if shown.anonymous:
                info, about = replace(info, name=None), None
            records.append(Record(name, faces.get(name, each.slot), info, about, result, each.preview))
        edits = statements.edited_lines({key for each in own.values() for key in each.current.header.identity.keys})
        if shown.anonymous:  # A person may have typed a name.
            edits = {
                topic: text and "changed by a person, and left out" for topic, text in edits.items() if topic != NOTES
            }
        when = (None, None) if shown.anonymous else (group.date, group.folder)
        visits.append(build_visit(number, *when, records, edits))
    case = build_case(visits, ordered, load_norms(norms))
    if any(not dates[name] for group in groups if group.date for name in group.names):
        case = replace(
            case, warnings=[*case.warnings, "Images without a date took that of the others in their folder."]
        )
    return replace(case, warnings=[*_doubts(images, left_out, shown.anonymous), *case.warnings])


def _doubts(images: Mapping[str, Gathered], left_out: Sequence[str], anonymous: bool) -> list[str]:
    currents = [each.current for each in images.values()]
    doubts = [
        f"Left out are {len(left_out)} of the folder's images{'' if anonymous else ': ' + ', '.join(left_out)}."
    ] * bool(left_out)
    doubts += dict.fromkeys(each.replace("this image", "an image") for current in currents for each in current.warnings)
    if any(each.entered for each in currents) and not all(each.facts.names_a_patient for each in currents):
        doubts.append("Some of these images are in no visit of this patient. Check that they are the same person's.")
    return doubts
