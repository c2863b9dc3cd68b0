"""Telling a film from a photo: by a first look, and then by which model accepts it."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numpy as np
import PIL.Image

from monai_dental.anatomy.images import Image
from monai_dental.anatomy.task_names import TaskName
from monai_dental.errors import RefusedError
from monai_dental.tasks import get_task

_SIDE = 64
#: What JPEG keeps sharp.
_LUMA = (0.299, 0.587, 0.114)
#: How far JPEG carries an edge into a margin, in pixels.
_RINGING = 8
#: In grey levels. A mouth's photos have about 10, and a tinted film has only its compression's noise.
_COLOURFUL = 4
#: A correlation with the mirror image that hardly any lateral film reaches.
_SYMMETRIC = 0.85

Found = TypeVar("Found")


def likely_task(image: Image) -> TaskName:
    """The task that an image is probably for. It takes milliseconds, and a thumbnail will do.

    DICOM's modality decides, where only one task has it. Else a photo is what has colours besides one tint or, in
    grey, what is more symmetric than a head from the side.
    """
    modality = image.header.get("Modality") if image.header is not None else None
    if len(named := [name for name in TaskName if modality in get_task(name).modalities]) == 1:
        return named[0]
    colours = _thumbnail(image.pixels)
    grey = colours @ _LUMA
    grey = (grey - grey.mean()) / (grey.std() or 1)
    is_photo = _is_colourful(colours) or max((grey * np.flip(grey, axis)).mean() for axis in (0, 1)) > _SYMMETRIC
    return TaskName.TEETH if is_photo else TaskName.CEPH


def by_either_task(image: Image, predict: Callable[[TaskName], Found]) -> Found:
    """``predict`` for the likely task or, if that refuses the image, for the other. Else raises the first refusal."""
    refusals = []
    for name in sorted(TaskName, key=likely_task(image).__ne__):
        try:
            return predict(name)
        except RefusedError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def task_by_models(image: Image, predict: Callable[[TaskName], object]) -> TaskName:
    """For an image that is filed for good. One in colour is a photo, and so is one that only ``teeth`` accepts."""
    if _is_colourful(colours := _thumbnail(image.pixels)):
        return TaskName.TEETH
    is_blank = not np.ptp(colours, axis=(0, 1)).any()
    for name in () if is_blank else (TaskName.CEPH, TaskName.TEETH):
        with suppress(RefusedError):
            predict(name)
            return name
    return TaskName.CEPH


def _is_colourful(colours: np.ndarray) -> bool:
    grey = colours @ _LUMA
    brightness, hues = np.vander(grey.ravel() / 255, 5), (colours - grey[..., None]).reshape(-1, 3)
    untinted = hues - brightness @ np.linalg.lstsq(brightness, hues, rcond=None)[0]
    return np.median(np.linalg.norm(untinted, axis=1)) > _COLOURFUL


def _thumbnail(pixels: np.ndarray) -> np.ndarray:
    """In RGB, without the plain margins that a screenshot or a scan has."""
    step = max(1, min(pixels.shape[:2]) // (4 * _SIDE))
    small = np.asarray(PIL.Image.fromarray(pixels[::step, ::step]).convert("RGB"))
    rows, columns = (np.flatnonzero(np.ptp(small, axis=axis).max(axis=1) > 8) for axis in (1, 0))
    if min(len(rows), len(columns)) > _SIDE:
        small = small[rows[_RINGING] : rows[-_RINGING], columns[_RINGING] : columns[-_RINGING]]
    return np.asarray(PIL.Image.fromarray(small).resize((_SIDE, _SIDE), PIL.Image.Resampling.BOX), float)
