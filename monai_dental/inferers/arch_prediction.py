"""What ``ArchInferer`` finds, and the FDI numbers that follow from it."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit, logit

from monai_dental.anatomy.teeth import DENTITION, ERUPTION, POSITIONS, PREDECESSORS, Dentition, Jaw, fdi_of
from monai_dental.inferers.numbering import RETAINED
from monai_dental.inferers.views import Prediction
from monai_dental.transforms.labels import smooth_labels
from monai_dental.transforms.view import View, size_of

#: Between these, the two teeth that look most deciduous leave it open whether this is a child.
_ADULT, _CHILD = 0.5, 0.8
#: The most that the patient's age moves a tooth's log-odds of being deciduous, and the move if this may be an adult.
_BY_AGE, _IN_AN_ADULT = 2.5, -1.5


class ArchPrediction(Prediction):
    """The numbered teeth of one image. ``ArchInferer`` lists the items."""

    positions = property(lambda self: self._plain("positions", *self["positions"].shape[-2:]))
    jaw = property(lambda self: list(Jaw)[self._plain("jaws", -1).argmax()])
    jaw_confidence = property(lambda self: float(self._plain("jaws", -1).max()))
    arch_confidence = property(lambda self: float(self._plain("arch_confidence")))
    quarter_turns = property(lambda self: int(self._plain("quarter_turns")))
    entropy = property(lambda self: float(self._plain("entropy")))
    five_views = property(lambda self: "deciduous" in self)
    is_bite = property(lambda self: self._plain("confidence", -1).size > len(POSITIONS))
    bite_confidence = property(lambda self: float(self._plain("bite_confidence")) if self.five_views else 0.0)

    @property
    def view(self) -> View:
        """From the inferer's input to ``positions``."""
        return View(self._plain("matrix", 3, 3), tuple(self._plain("input_size", 2).tolist()), size_of(self.positions))

    @property
    def confidence(self) -> dict[int, float]:
        """For each position found."""
        retained = self._found("retained") if "retained" in self else {}
        return self._found("confidence") | {at + RETAINED: each for at, each in retained.items()}

    @property
    def is_child(self) -> bool | None:
        """Whether there are deciduous teeth, or None if the network cannot tell."""
        if not self.five_views:
            return None
        evidence = sum(sorted(self._deciduous().values())[-2:]) / 2
        return None if _ADULT < evidence < _CHILD else evidence >= _CHILD

    def numbers(
        self, jaw: Jaw | None = None, dentition: Dentition | None = None, age: int | None = None
    ) -> dict[int, int]:
        """The FDI number of each position found. ``age`` is in whole years."""
        numbers = self._places(jaw)
        return numbers | {
            at: PREDECESSORS[numbers[at]] for at, odds in self._odds(dentition, age).items() if odds > 0.5
        }

    def sureness(self, dentition: Dentition | None = None, age: int | None = None) -> dict[int, float]:
        """The ``confidence`` in each of those numbers, which is right only if its dentition is too."""
        odds = self._odds(dentition, age)
        looks = odds if dentition or age is not None else self._deciduous()
        margins = {at: min(abs(each.get(at, 0) - 0.5) for each in (odds, looks)) for at in self.confidence}
        return {at: each * (0.5 + margins[at]) for at, each in self.confidence.items()}

    def _odds(self, dentition: Dentition | None, age: int | None) -> dict[int, float]:
        """That each tooth is deciduous, where it can be, from its looks and from what else is known."""
        places, looks = self._places(), self._deciduous()
        if dentition in (Dentition.PERMANENT, Dentition.DECIDUOUS):
            odds = {at: float(dentition == Dentition.DECIDUOUS) for at in places if places[at] in PREDECESSORS}
        elif age is not None:
            due = {at: ERUPTION[DENTITION[places[at]].jaw][DENTITION[places[at]].order - 1] for at in looks}
            odds = {
                at: expit(logit(each) + np.clip(due[at] - age - 0.5, -_BY_AGE, _BY_AGE)) for at, each in looks.items()
            }
        else:
            shift = _IN_AN_ADULT if not (dentition or self.is_child) else 0
            odds = {at: expit(logit(each) + shift) for at, each in looks.items()}
        pairs = [at for at in places if at > RETAINED]
        return odds | dict.fromkeys(pairs, 1.0) | {at - RETAINED: 0.0 for at in pairs}

    def fdi_mask(self, before: View | None = None, jaw: Jaw | None = None) -> np.ndarray:
        """The FDI mask of the inferer's input or, given the view that led to that, of the original image."""
        return self.painted(self.numbers(jaw), before)

    def painted(self, numbers: Mapping[int, int], before: View | None = None) -> np.ndarray:
        """``fdi_mask``, with these numbers for the positions."""
        view = self.view if before is None else before.then(self.view)
        table = np.array([numbers.get(position, 0) for position in range(2 * RETAINED + 1)], np.uint8)
        return smooth_labels(table[self.positions], view.inverse())

    def _found(self, key: str) -> dict[int, float]:
        return {at: value for at, value in enumerate(self._plain(key, -1).tolist(), 1) if not np.isnan(value)}

    def _places(self, jaw: Jaw | None = None) -> dict[int, int]:
        jaws = list(Jaw) if self.is_bite else [jaw or self.jaw]
        places = [fdi_of(position, each, self.is_bite) for each in jaws for position in POSITIONS]
        return {position: places[(position - 1) % RETAINED] for position in self.confidence}

    def _deciduous(self) -> dict[int, float]:
        odds, places = self._found("deciduous") if self.five_views else {}, self._places()
        return {position: min(each, 1) for position, each in odds.items() if places[position] in PREDECESSORS}
