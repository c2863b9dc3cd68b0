"""A teeth prediction as a result, with what the user stated about the photo."""

from dataclasses import replace
from typing import Any

import numpy as np
from monai.config import KeysCollection

from monai_dental.analysis.dentition import list_teeth
from monai_dental.anatomy.arch import bite_view
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.notices import Notice
from monai_dental.anatomy.results import TeethResult
from monai_dental.anatomy.teeth import Dentition, Jaw, Jaws, PhotoView, dentition_of, other_side
from monai_dental.errors import InputError
from monai_dental.inferers.arch_prediction import ArchPrediction
from monai_dental.postprocessing.collage import count_photos
from monai_dental.postprocessing.outcome import Data, Resultd
from monai_dental.transforms.view import View

_SURE_OF_THE_JAW = 0.9


class TeethResultd(Resultd):
    """Numbered teeth. The sample may give ``jaw``, ``stated_view``, ``dentition``, ``age`` and ``mirrored``.

    Args:
        refuse_below: the probability of an arch or a bite below which an image is refused.
        fewest_teeth: an image in which fewer are found is refused too.

    Example:
        >>> import torch
        >>> from monai_dental import TeethModel
        >>> TeethResultd(TeethModel().root, 0.5, 2)({"image": torch.zeros(3, 30, 30), "pred": {}})["result"].cause[:18]
        'the image is blank'
    """

    prediction = ArchPrediction

    def __init__(
        self,
        bundle_root: str,
        refuse_below: float,
        fewest_teeth: int,
        *,
        keys: KeysCollection = "pred",
        allow_missing_keys: bool = False,
        image_key: str = "image",
    ) -> None:
        super().__init__(bundle_root, keys, allow_missing_keys, image_key)
        self.refuse_below = refuse_below
        self.fewest_teeth = fewest_teeth

    def _refusal(self, prediction: ArchPrediction) -> str | None:
        if prediction.arch_confidence + prediction.bite_confidence < self.refuse_below:
            if prediction.five_views:
                return "it shows no dental arch or bite (an X-ray, or a face?)"
            return "it shows no dental arch from the biting side (a frontal or side view, or an X-ray?)"
        if len(prediction.confidence) < self.fewest_teeth:
            return f"it shows no dental arch: fewer than {self.fewest_teeth} teeth were found"
        return None

    def _unfit(self, image: Any) -> str | None:
        several = count_photos(image) > 1
        return "it shows several photos, so save each as a file of its own" if several else super()._unfit(image)

    def _result(self, prediction: ArchPrediction, source: ImageInfo, view: View, data: Data) -> TeethResult:
        stated = PhotoView(data["stated_view"]) if data.get("stated_view") else None
        dentition = Dentition(data["dentition"]) if data.get("dentition") else None
        age = data.get("age")
        flipped = mirrored = bool(data.get("mirrored"))
        if prediction.is_bite:
            numbers = prediction.numbers(None, dentition, age)
            shown, swapped, warnings = _bite(prediction, stated, mirrored, data.get("jaw"))
            if swapped:
                numbers, mirrored = {position: other_side(fdi) for position, fdi in numbers.items()}, not mirrored
        else:
            shown, warnings = _arch(prediction, stated, data.get("jaw"))
            numbers = prediction.numbers(Jaw(shown), dentition, age)
        mask = prediction.painted(numbers, view)
        teeth = list_teeth(mask, {numbers[at]: each for at, each in prediction.sureness(dentition, age).items()})
        found = dentition_of([each.fdi for each in teeth])
        if dentition and found and found is not dentition:
            text = f"The dentition is stated as {dentition}, but the numbers of the teeth seen are {found}."
            warnings.append(Notice("other-dentition", text, stated=dentition, found=found))
        if not dentition and (age is None or not prediction.five_views) and prediction.is_child is None:
            found = None
            if prediction.five_views:
                text = "The model cannot tell whether some teeth are deciduous; state the dentition or the birth date."
                warnings.append(Notice("unknown-dentition", text))
        turns = prediction.quarter_turns * (-1 if flipped else 1) % 4
        result = TeethResult(source, self.model, shown.jaw, mirrored, turns, teeth, tuple(warnings), mask)
        return replace(result, view=shown, dentition=dentition or found, uncertainty=round(prediction.entropy, 4))


def _arch(prediction: ArchPrediction, view: PhotoView | None, jaw: str | None) -> tuple[PhotoView, list[Notice]]:
    """An occlusal view's jaw, and warnings about it."""
    if view and view.jaw is Jaws.BOTH:
        raise InputError(f"this bundle knows only occlusal views, so it cannot number a {view} view")
    stated = view or (jaw and jaw != Jaws.BOTH and PhotoView(jaw))
    if stated and prediction.bite_confidence > prediction.arch_confidence:
        text = f"Numbered as the {stated} jaw, as stated, but the model takes it for a frontal or side view."
        return stated, [Notice("other-view", text, stated=stated)]
    if stated and stated != prediction.jaw:
        text = f"Numbered as the {stated} jaw, as stated, but the model takes it for the {prediction.jaw} jaw."
        return stated, [Notice("other-view", text, stated=stated)]
    unsure = not stated and prediction.jaw_confidence < _SURE_OF_THE_JAW
    warning = f"The model is not sure that this is the {prediction.jaw} jaw; state the jaw if it is not."
    return PhotoView(prediction.jaw), [Notice("unsure-jaw", warning)] * unsure


def _bite(
    prediction: ArchPrediction, stated: PhotoView | None, mirrored: bool, jaw: str | None
) -> tuple[PhotoView, bool, list[Notice]]:
    """A bite's view, whether its teeth must change sides for that, and warnings."""
    areas = np.bincount(prediction.positions.ravel())
    found = bite_view({fdi: areas[position] for position, fdi in prediction.numbers().items()})
    if not stated:
        unused = f"The model takes this for a {found} view, not the {jaw} jaw alone; state the view if it is occlusal."
        # No frontal photo is taken in a mirror, although the others of its folder may be.
        return found, mirrored and found is PhotoView.FRONTAL, [Notice("unused-jaw", unused)] * (jaw in tuple(Jaw))
    if {stated, found} == {PhotoView.RIGHT, PhotoView.LEFT}:
        text = f"Numbered as the {stated} side, as stated, although it looks like the {found}, as it would in a mirror."
        return stated, True, [Notice("other-view", text, stated=stated)]
    if prediction.arch_confidence > prediction.bite_confidence:
        found = PhotoView(prediction.jaw)
    text = f"Numbered as a {stated} view, as stated, but the model's own choice is {found}."
    return stated, False, [Notice("other-view", text, stated=stated)] * (stated is not found)
