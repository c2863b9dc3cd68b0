"""Running a bundle on one image at a time, through the bundle's own preprocessing, inferer and postprocessing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import Any, ClassVar

import torch
from monai.bundle import ConfigParser

from monai_dental.analysis.analysing import analysed
from monai_dental.analysis.norms import parse_sex
from monai_dental.anatomy.facts import Facts
from monai_dental.anatomy.images import Image
from monai_dental.anatomy.results import CephResult, TeethResult
from monai_dental.anatomy.task_names import TaskName
from monai_dental.anatomy.teeth import Dentition, Jaw, Jaws, PhotoView
from monai_dental.bundle.locate import choose_device, find_bundle, read_config
from monai_dental.errors import InputError, unwrapped_errors
from monai_dental.inferers.batching import Batching
from monai_dental.io.dicom.mirrors import is_mirrored
from monai_dental.io.files import file_digest, reading, short_hash
from monai_dental.io.images.in_memory import to_image
from monai_dental.tasks import get_task

File = str | PathLike[str]

_AT_ONCE = 8


def _facts(picture: Image, given: Facts) -> Facts:
    given.check()
    return replace(Facts.of(picture.patient, picture.sex), **given.known())


class _Model:
    """
    Args:
        bundle: the folder of a bundle that ``train`` made, or a shipped one's name.
        device: such as ``cpu`` or ``cuda:1``; by default, a GPU if there is one.
        fast: look at one crop instead of averaging several, which costs a little accuracy.
        int8: on a CPU, run the convolutions in 8 bits. False keeps to PyTorch's floats, which are slower.
    """

    task: ClassVar[TaskName]

    def __init__(
        self,
        bundle: File | None = None,
        device: str | torch.device | None = None,
        *,
        fast: bool = False,
        int8: bool = True,
    ) -> None:
        self.root = find_bundle(self.task, bundle)
        self.device = choose_device(device)
        self._config = ConfigParser(read_config(self.root, "inference"))
        self._speed = fast, int8
        self._config.update({"bundle_root": str(self.root), "device": str(self.device)})
        self._config.update((read_config(self.root, "fast") if fast else {}) | ({} if int8 else {"int8": False}))
        self._preprocessing, self._network, self._inferer, self._postprocessing = (
            self._config.get_parsed_content(id_) for id_ in ("preprocessing", "network", "inferer", "postprocessing")
        )
        weights = self.root / "models" / "model.pt"
        with reading(weights, "this bundle's weights"):
            self._network.load_state_dict(torch.load(weights, map_location="cpu", weights_only=True))
        self._network.eval()
        # A GPU is idle for most of one image's time, so the commands give it several, each in a thread.
        self.at_once = 1 if self.device.type == "cpu" else _AT_ONCE
        self._batching = Batching(self._network)

    @property
    def landmarks(self) -> tuple[str, ...]:
        """The ids of the landmarks that this model finds, if any."""
        return tuple(self._config.get("landmarks", ()))

    @cached_property
    def key(self) -> str:
        """Changes with all in the bundle and the options that can change a result."""
        settings = [read_config(self.root, name) for name in ("inference", "metadata")]
        return short_hash(file_digest(self.root / "models" / "model.pt"), settings, self._speed)

    def find(self, picture: Image, facts: Facts, force: bool = False) -> Any:
        """The model's points or mask, with no analysis yet."""
        told = facts.known("spacing", "ruler", "jaw", "mirrored", "dentition")
        if facts.ruler:
            told["spacing"], told["ruler"] = facts.calibrated(picture.info).spacing_mm, None
        return self._run(picture, force=force, stated_view=facts.view, age=facts.age, **told)

    def _run(self, picture: Image, **options: Any) -> Any:
        told = {"stated_view": options["stated_view"]} if options.get("stated_view") else {}
        with unwrapped_errors():
            sample = self._preprocessing({"image": picture, "picture": picture, **options})
            network = self._batching if self.at_once > 1 else self._network
            prediction = self._inferer(sample["image"][None].to(self.device), network, **told)
            result = self._postprocessing({**sample, "pred": prediction})["result"]
        if isinstance(result, InputError):
            raise result
        return result


class CephModel(_Model):
    """Finds the landmarks on lateral cephalograms, and analyses them.

    Example:
        >>> model = CephModel()
        >>> result = model.predict(model.root / "docs" / "average_cephalogram.jpg", spacing=0.2)
        >>> len(result.landmarks), result.measurements[0].id
        (38, 'SNA')
    """

    task = TaskName.CEPH

    def predict(
        self,
        image: Any,
        *,
        spacing: float | Sequence[float] | None = None,
        ruler: Sequence[float] | None = None,
        sex: str | None = None,
        norms: File | None = None,
        birth_date: str | None = None,
        date: str | None = None,
        force: bool = False,
    ) -> CephResult:
        """Raises ``InputError`` for a file that cannot be read, and ``RefusedError`` for one that is no cephalogram.

        Args:
            image: a path, a NumPy array, a PIL image, a pydicom data set or a ``MetaTensor``.
            spacing: mm per pixel, as one value or (x, y), in place of the file's.
            ruler: (x1, y1, x2, y2, mm): two points in pixels, and their distance.
            sex: ``female`` or ``male``.
            norms: a table of norms that take precedence over the built-in ones, and of further measurements.
            birth_date, date: the patient's and the image's, as ``2026-12-31``, in place of the file's.
            force: give a result even for an image that would be refused.
        """
        facts = _facts(picture := to_image(image), Facts(sex=parse_sex(sex), birth_date=birth_date, date=date))
        return analysed(self._run(picture, spacing=spacing, ruler=ruler, force=force), facts, norms)


class TeethModel(_Model):
    """Outlines and numbers the teeth in occlusal, frontal and side views.

    Example:
        >>> model = TeethModel(fast=True)
        >>> result = model.predict(model.root / "docs" / "average_arch.jpg")
        >>> result.jaw == "upper", result.mask.shape == (result.image.height, result.image.width)
        (True, True)
    """

    task = TaskName.TEETH

    @property
    def five_views(self) -> bool:
        """False for a bundle that knows only occlusal views and permanent teeth, as those of 0.1.0 do."""
        return getattr(self._network, "dentition", None) is not None

    def predict(
        self,
        image: Any,
        *,
        jaw: str | None = None,
        mirrored: bool = False,
        force: bool = False,
        view: str | None = None,
        dentition: str | None = None,
        birth_date: str | None = None,
        date: str | None = None,
    ) -> TeethResult:
        """Raises ``InputError`` for a file that cannot be read, and ``RefusedError`` for one that shows no teeth.

        Args:
            image: a path, a NumPy array, a PIL image, a pydicom data set or a ``MetaTensor``.
            jaw: ``upper`` or ``lower``, in place of what the model finds in an occlusal view.
            mirrored: the image was taken in a mirror, and not flipped back. A frontal view heeds this only if ``view``
                is given too.
            force: give a result even for an image that would be refused.
            view: ``upper``, ``lower``, ``frontal``, ``right`` or ``left``, in place of what the model finds. It
                outranks ``jaw``.
            dentition: ``permanent``, ``mixed`` or ``deciduous``, likewise.
            birth_date, date: as for a film. The age helps to tell deciduous teeth.
        """
        given = (
            ("jaw", None if jaw == Jaws.BOTH else jaw, Jaw),
            ("view", view, PhotoView),
            ("dentition", dentition, Dentition),
        )
        for name, value, kind in given:
            if value is not None and value not in tuple(kind):
                *first, last = kind
                raise InputError(f"the {name} is {', '.join(first)} or {last}, got {value!r}")
        facts = _facts(picture := to_image(image), Facts(birth_date=birth_date, date=date))
        mirrored = mirrored or bool(is_mirrored(picture.header))
        told = {"jaw": jaw, "mirrored": mirrored, "stated_view": view, "dentition": dentition, "age": facts.age}
        return analysed(self._run(picture, force=force, **told), facts)


def load_model(task: str, *arguments: Any, **options: Any) -> Any:
    """A task's model, given the arguments of its class."""
    return {kind.task: kind for kind in (CephModel, TeethModel)}[get_task(task).name](*arguments, **options)
