"""A visit's problem list: what its film and photos show, line by line. It gives no advice on treatment."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from monai_dental.analysis.chart import Chart, State
from monai_dental.analysis.dentition import DOUBTFUL_BELOW
from monai_dental.analysis.figures import shown
from monai_dental.analysis.occlusion import NOT_MEASURED
from monai_dental.anatomy.notation import Notation
from monai_dental.anatomy.results import CephResult, TeethResult
from monai_dental.anatomy.teeth import DENTITION, Jaw, PhotoView, dentition_of

#: The topic under which a visit's notes are kept.
NOTES = "Notes"
#: From how many premolar widths the molars are taken to be of Class II or III.
_OFF_CLASS = 0.375
_NORMAL = ("normal", "Class I", "average", "none", "on the upper")


@dataclass(frozen=True)
class Problem:
    """
    Attributes:
        evidence: the images and figures that the finding rests on.
        checked: whether a person has checked all those images.
        stands_out: whether the finding is other than normal.
        edited: a person's words, which stand in place of the finding.
        struck: whether a person struck the line.
    """

    topic: str
    finding: str
    evidence: str
    checked: bool
    stands_out: bool
    edited: str | None = None
    struck: bool = False


def problem_list(
    film: CephResult | None, photos: Sequence[TeethResult], chart: Chart, edits: Mapping[str, str]
) -> list[Problem]:
    """``photos`` has the best one of each view. An edit is a topic's new words, or is empty to strike it."""
    views = {each.view: each for each in photos}
    lines = [
        *(_skeleton(film) if film else ()),
        *(line for view in (PhotoView.RIGHT, PhotoView.LEFT) for line in _of_photo(views.get(view))),
        *(_bite(film) if film else ()),
        *(
            line
            for view in (PhotoView.FRONTAL, PhotoView.UPPER, PhotoView.LOWER)
            for line in _of_photo(views.get(view))
        ),
        *(_teeth(photos, chart) if photos else ()),
        *(_disagreements(film, views) if film else ()),
    ]
    # A person's words outlast the finding that they replaced.
    gone = [topic for topic, text in edits.items() if text and topic not in (NOTES, *(each.topic for each in lines))]
    lines += [Problem(topic, "no longer found", "No image shows this now", False, False) for topic in gone]
    return [replace(each, edited=edits.get(each.topic) or None, struck=edits.get(each.topic) == "") for each in lines]


def _of_film(film: CephResult, topic: str, finding: str, evidence: str, stands_out: bool) -> Problem:
    return Problem(topic, finding, f"Lateral film: {evidence}", film.checked, stands_out)


def _judged(film: CephResult, analysis: str, id_: str) -> tuple[str, str, float] | None:
    """A measurement's finding, its figures in words, and its value."""
    rows = (row for each in film.analyses if each.name == analysis for row in each.comparisons if row.id == id_)
    if not (row := next(rows, None)) or not (row.normal and row.finding):
        return None
    measured = next(each for each in film.measurements if each.id == id_)
    value, low, high = (shown(each, measured.unit) for each in (measured.value, *row.normal))
    unit = " mm" if measured.unit == "mm" else "\N{DEGREE SIGN}"
    return row.finding, f"{id_} {value:.1f}{unit} (normal {low:g} to {high:g})", value


def _skeleton(film: CephResult) -> Iterator[Problem]:
    said = {each.topic: each for each in film.summary}
    if not said:
        yield _of_film(film, "Skeletal class", NOT_MEASURED, "its landmarks give no diagnosis", False)
    if skeletal := said.get("Skeletal class"):
        both = [skeletal, *filter(None, [said.get("Jaws")])]
        finding, evidence = ("; ".join(getattr(each, part) for each in both) for part in ("verdict", "evidence"))
        yield _of_film(film, skeletal.topic, finding, evidence, skeletal.verdict.partition(" (")[0] != "Class I")
    for each in filter(None, map(said.get, ("Vertical pattern", "Incisors"))):
        usual = all(part.startswith(("average", "upper normal", "lower normal")) for part in each.verdict.split(", "))
        yield _of_film(film, each.topic, each.verdict, each.evidence, not usual)
    parts = [
        (f"{name} {found[0]}", found[1], found[0] == "normal")
        for name, id_ in (("convexity", "soft-convexity"), ("nasolabial angle", "nasolabial"))
        if said and (found := _judged(film, "Soft tissue", id_))
    ]
    if lips := said.get("Lips"):
        words = lips.verdict.replace("upper ", "upper lip ").replace("lower ", "lower lip ")
        parts.append((words, lips.evidence, all(" lip normal" in each for each in words.split(", "))))
    if parts:
        findings, figures, normal = zip(*parts, strict=True)
        yield _of_film(
            film,
            "Profile",
            "; ".join(findings).replace("convexity convex", "convex").replace("convexity straight", "straight"),
            "; ".join(figures),
            not all(normal),
        )


def _bite(film: CephResult) -> Iterator[Problem]:
    for id_, below_zero in (("overjet", "reverse"), ("overbite", "open")) if film.summary else ():
        if found := _judged(film, "Dental", id_):
            finding, figures, value = found
            words = finding if " or " not in finding else below_zero if value < 0 else finding.split(" or ")[0]
            yield _of_film(film, id_.capitalize(), f"{words}, {value:.1f} mm", figures, finding != "normal")
        else:
            cause = "the incisors' tips are not placed" if film.image.spacing_mm else "it is not calibrated"
            yield _of_film(film, id_.capitalize(), NOT_MEASURED, cause, False)


def _of_photo(photo: TeethResult | None) -> Iterator[Problem]:
    for each in photo.summary if photo else ():
        assert photo is not None
        topic = "Overbite in the photo" if each.topic == "Overbite" else each.topic
        usual = each.verdict.partition(" (")[0] in (*_NORMAL, NOT_MEASURED) or (
            each.topic == "Overbite" and 0 < (photo.overbite or 0) <= 0.5
        )
        yield Problem(topic, each.verdict, f"{photo.view.title_words}: {each.evidence}", photo.checked, not usual)


def _teeth(photos: Sequence[TeethResult], chart: Chart) -> Iterator[Problem]:
    places, checked = [each for row in chart.values() for each in row], all(each.checked for each in photos)
    notation: Notation = photos[0].notation
    seen = [fdi for each in places if each.state is State.SEEN for fdi in (each.fdi, each.retained) if fdi]
    deciduous = [fdi for fdi in seen if DENTITION[fdi].deciduous]
    doubtful = len({each.fdi for photo in photos for each in photo.teeth if each.confidence < DOUBTFUL_BELOW})
    source = f"{len(photos)} intraoral photo{'s' * (len(photos) > 1)}"
    finding = str(dentition_of(seen) or "no tooth is seen") + (
        "" if any(each.dentition for each in photos) else ", but not clearly"
    )
    if retained := [each.retained for each in places if each.retained]:
        finding += f"; retained: {notation.listed(retained)}"
    evidence = f"{source}: {len(seen)} teeth seen" + f"; deciduous: {notation.listed(deciduous)}" * bool(deciduous)
    yield Problem(
        "Dentition",
        finding,
        evidence + f"; {doubtful} with a doubtful number" * bool(doubtful),
        checked,
        bool(retained),
    )

    missing, unseen = (
        [
            each.fdi
            for each in places
            if each.state is state and DENTITION[each.fdi].order <= (8 if state is State.MISSING else 6)
        ]
        for state in (State.MISSING, State.NOT_SEEN)
    )
    remarks = [f"not seen: {notation.listed(unseen)}"] * bool(unseen) + [
        f"no photo of the {jaw} jaw" for jaw in Jaw if jaw not in chart
    ]
    evidence = "; ".join(["gaps in the row" if missing else "no clear gap", *remarks])
    finding = notation.listed(missing) or ("none for certain" if remarks else "none up to the first molars")
    yield Problem("Missing teeth", finding, f"{source}: {evidence} ({notation.label} numbers)", checked, bool(missing))


def _disagreements(film: CephResult, views: Mapping[PhotoView, TeethResult]) -> Iterator[Problem]:
    found, used = [], []
    sides = [
        (photo, each.value) for photo in views.values() for each in photo.measurements if each.id == "molar-relation"
    ]
    skeletal = next((each.verdict.partition(" (")[0] for each in film.summary if each.topic == "Skeletal class"), None)
    if sides and skeletal:
        molars = fmean(value for _, value in sides)
        dental = "Class I" if abs(molars) < _OFF_CLASS else "Class II" if molars > 0 else "Class III"
        if dental != skeletal:
            found.append(f"the jaws are {skeletal} on the film, but the molars are {dental} in the photos")
            used += [photo for photo, _ in sides]
    values = {each.id: each.value for each in film.measurements if film.summary}
    frontal = views.get(PhotoView.FRONTAL)
    signs = {each.topic for each in frontal.summary} if frontal and frontal.overbite is not None else None
    for sign, id_, name in (
        ("Open bite", "overbite", "an open bite"),
        ("Anterior crossbite", "overjet", "an anterior crossbite"),
    ):
        if frontal and signs is not None and abs(value := values.get(id_, 0)) > 1 and (sign in signs) != (value < 0):
            found.append(f"only the {'film' if value < 0 else 'frontal view'} shows {name}")
            used.append(frontal)
    if found:
        evidence = ", ".join(dict.fromkeys(["Lateral film", *(each.view.title_words.lower() for each in used)]))
        yield Problem(
            "Film and photos disagree",
            "; ".join(found),
            evidence,
            film.checked and all(each.checked for each in used),
            True,
        )
