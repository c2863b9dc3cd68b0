"""What each kind of photo measures, and the words for it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy import ndimage

from monai_dental.analysis.crowding import front_teeth
from monai_dental.analysis.dentition import DOUBTFUL_BELOW
from monai_dental.analysis.incisors import BACK_ORDERS, CENTRALS, crossbite_signs, incisor_relation
from monai_dental.analysis.relations import PAIRS, in_occlusion, relation, relation_words
from monai_dental.anatomy.results import Conclusion, Measurement, TeethResult, Unit
from monai_dental.anatomy.teeth import CHART_ROWS, TOOTH_NAMES, Jaw, PhotoView, Side, place_of

NOT_MEASURED = "not measured"
#: Half the width of each measurement's 95 % interval, in its own unit. docs/benchmarks.md has their source.
_ERRORS = {"canine-relation": 0.45, "molar-relation": 0.7, "crowding": 0.4, "irregularity": 0.65}
#: The bounds of ``crossbite_signs`` beyond which a crossbite is likely.
FRONT_CROSSBITE, BACK_CROSSBITE = 0.95, 0.15
#: In incisor widths: spacing below the first, and then no, mild, moderate and severe crowding.
_CROWDING = ((-0.25, "spacing"), (0.25, "none"), (0.55, "mild"), (1.1, "moderate"), (np.inf, "severe"))
_SMALLEST, _LONGEST_SIDE = 12, 800

Teeth = Mapping[int, np.ndarray]
Found = Iterator[Measurement | Conclusion]


def pixels_by_place(mask: np.ndarray, aspect: float = 1.0) -> dict[int, np.ndarray]:
    """Each tooth's pixels as x + iy, thinned in a large image. A retained tooth gives way to its successor."""
    step, teeth = max(1, max(mask.shape) // _LONGEST_SIDE), dict[int, np.ndarray]()
    for fdi, box in enumerate(ndimage.find_objects(small := mask[::step, ::step]), 1):
        if box and len(own := np.argwhere(small[box] == fdi) + np.array([box[0].start, box[1].start])) >= _SMALLEST:
            teeth.setdefault(place_of(fdi), own @ (1j * aspect, 1))
    return teeth


def measured(result: TeethResult) -> TeethResult:
    """With all that follows from its mask."""
    if result.mask is None:
        return result
    frontal, (width, height) = result.view is PhotoView.FRONTAL, result.image.pixel_shape
    shift, overbite = incisor_relation(np.asarray(result.mask)) if frontal else (None, None)
    result = replace(result, midline_shift=shift, overbite=overbite)
    of_its_view = _frontal if frontal else _occlusal if isinstance(result.jaw, Jaw) else _side
    found = list(of_its_view(result, pixels_by_place(np.asarray(result.mask), height / width)))
    measurements = tuple(each for each in found if isinstance(each, Measurement))
    return replace(
        result, measurements=measurements, summary=tuple(each for each in found if isinstance(each, Conclusion))
    )


def _measurement(id_: str, name: str, value: float, mm: float | None = None) -> Measurement:
    low, value, high = (round((value + way * _ERRORS[id_]) * (mm or 1), 1 if mm else 2) + 0 for way in (-1, 0, 1))
    return Measurement(f"{id_}-mm" if mm else id_, name, value, Unit.MM if mm else Unit.RATIO, (low, high))


def _unseen(topic: str, places: list[int]) -> Conclusion:
    return Conclusion(topic, NOT_MEASURED, f"the {TOOTH_NAMES[places[0]].lower()} is not seen")


def _caveat(result: TeethResult, places: Collection[int]) -> str:
    """What follows a verdict that rests on the teeth at these places."""
    flagged = any(place_of(each.fdi) in places and each.confidence < DOUBTFUL_BELOW for each in result.teeth)
    return " (doubtful)" if flagged else ""


def _side(result: TeethResult, teeth: Teeth) -> Found:
    for name, pair in PAIRS.items():
        topic, side = f"{name.capitalize()} relation, {result.view}", Side(result.view)
        if unseen := [fdi for fdi in pair.needed(side) if fdi not in teeth]:
            yield _unseen(topic, unseen)
            continue
        if not in_occlusion(teeth):
            yield Conclusion(topic, NOT_MEASURED, "the teeth are not closed")
            continue
        yield (found := _measurement(f"{name}-relation", f"{topic} (premolar widths)", relation(teeth, side, pair)))
        verdict = relation_words(found.value) + _caveat(result, pair.needed(side))
        yield Conclusion(topic, verdict, f"{found.value:+.2f} premolar widths toward Class II")


def _occlusal(result: TeethResult, teeth: Teeth) -> Found:
    topic, front = f"Crowding, {result.jaw} front teeth", CHART_ROWS[Jaw(result.jaw)][5:11]
    if unseen := [fdi for fdi in front if fdi not in teeth]:
        yield _unseen(topic, unseen)
        return
    found, (fdi, stated) = front_teeth(teeth, front), result.tooth_width or (0, 0.0)
    given = any(each.fdi == fdi for each in result.teeth) and place_of(fdi) in front
    mm = stated * found.incisor_width / float(found.widths[front.index(place_of(fdi))]) if given else None
    for scale in (None, mm) if mm else (None,):
        unit = "" if scale else " (incisor widths)"
        yield _measurement("crowding", f"Crowding of the front teeth{unit}", found.crowding, scale)
        yield _measurement("irregularity", f"Little's irregularity{unit}", found.irregularity, scale)
    crowding, irregularity = (
        f"{each * mm:.0f} mm" if mm else f"{each:.1f} incisor widths"
        for each in (abs(found.crowding), found.irregularity)
    )
    room = "short of room" if found.crowding > 0 else "to spare"
    evidence = f"about {crowding} {room}; Little's irregularity about {irregularity}"
    verdict = next(words for bound, words in _CROWDING if found.crowding < bound)
    yield Conclusion(topic, verdict + _caveat(result, front), evidence)


def _frontal(result: TeethResult, teeth: Teeth) -> Found:
    caveat = _caveat(result, CENTRALS)
    if (shift := result.midline_shift) is not None:
        verdict = f"to the patient's {'left' if shift > 0 else 'right'}" if abs(shift) >= 0.15 else "on the upper"
        yield Conclusion(
            "Lower midline", verdict + caveat, f"off by {100 * abs(shift):.0f} % of an upper incisor's width"
        )
    if (overbite := result.overbite) is None:
        return
    share, (front, back) = (
        f"about {5 * round(20 * abs(overbite))} % of a lower incisor's height",
        crossbite_signs(teeth),
    )
    if overbite < -0.1:
        yield Conclusion("Open bite", "likely, if the teeth were closed" + caveat, f"a gap of {share}")
    elif front is not None and front > FRONT_CROSSBITE:
        yield Conclusion(
            "Anterior crossbite", "likely" + caveat, "as much shows of the lower incisors as of the upper, or more"
        )
    else:
        verdict = share if overbite > 0 else "none, edge to edge"
        yield Conclusion("Overbite", verdict + caveat, "from how much shows of the lower incisors")
    if back is not None and back < BACK_CROSSBITE:
        verdict = "likely" + _caveat(result, [fdi for fdi in teeth if fdi % 10 in BACK_ORDERS])
        yield Conclusion("Posterior crossbite", verdict, "the upper back teeth do not stand outside the lower")
