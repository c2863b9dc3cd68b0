"""TeethSEG's hybrid annotation: a click on a tooth gives its outline, through SAM."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import torch
from huggingface_hub import try_to_load_from_cache
from monailabel.interfaces.tasks.infer_v2 import InferTask, InferType
from scipy import ndimage
from torch.nn import functional as F

from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.results import TeethResult
from monai_dental.errors import InputError
from monai_dental.io.images.files import read_image
from monai_dental.io.images.nrrd import write_nrrd
from monai_dental.label.errors import UnavailableError
from monai_dental.label.serving.infer import as_shown
from monai_dental.label.serving.served import ServedModel

#: How many images' embeddings are kept, at 16 MB each.
_REMEMBERED = 16


@dataclass(frozen=True)
class _Embedded:
    """An image as SAM sees it, and the tooth model's mask, both on a square of ``side`` pixels."""

    image: ImageInfo
    features: list[torch.Tensor]
    side: int
    teeth: np.ndarray


def _numbers(request: Mapping[str, Any], key: str) -> np.ndarray:
    """The (x, y) of a list of points, or the two corners of Slicer's ``roi``."""
    try:
        values = np.array(request.get(key) or np.empty((0, 2)), dtype=float)
        points = (values[:4].reshape(2, 2).T if key == "roi" and len(values) else values)[:, :2]
        if points.shape[1:] == (2,) and np.isfinite(points).all() and len(points) <= 100:
            return points
    except (TypeError, ValueError, IndexError):
        pass
    raise InputError("roi is [left, right, top, bottom]" if key == "roi" else f"{key} is up to 100 points [x, y]")


class ClickOutline(InferTask):
    """Outlines one tooth from ``foreground`` and ``background`` points, or from a ``roi``.

    SAM outlines a tooth far better from a box than from a point. So a click on a tooth that the tooth model found takes
    that tooth's box along. Elsewhere, it takes the one of SAM's three outlines that is most nearly a tooth's size.
    """

    def __init__(self, served: ServedModel, name: str) -> None:
        # At dimension 2, Slicer's plugin adds an outline to its segment. At 3, the outline replaces it.
        super().__init__(InferType.DEEPGROW, [], 3, "Click on a tooth to outline it (SAM 2.1)")
        self._served, self._name = served, name
        self.embed = lru_cache(_REMEMBERED)(self._embed)

    def is_valid(self) -> bool:
        return True

    @property
    def installed(self) -> bool:
        """Whether SAM is on this computer, so that a click needs no download."""
        with suppress(ValueError):  # It is not a name that the model hub could have.
            if isinstance(try_to_load_from_cache(self._name, "model.safetensors"), str):
                return True
        return Path(self._name).is_dir()

    @cached_property
    def _sam(self) -> tuple[Any, Any]:
        from transformers import Sam2Model, Sam2Processor  # Slow to import, and many users never click.

        offline = self.installed
        try:
            model = Sam2Model.from_pretrained(self._name, use_safetensors=True, local_files_only=offline)
            processor = Sam2Processor.from_pretrained(self._name, local_files_only=offline)
            return model.to(self._served.current.model.device).eval(), processor
        except OSError as error:
            raise UnavailableError(f"{self._name} could not be loaded; give a downloaded copy with `sam`") from error

    @torch.no_grad()
    def _embed(self, path: Path, version: object) -> _Embedded:
        model, processor = self._sam
        picture = PIL.Image.fromarray(read_image(path).pixels).convert("RGB")
        pixels = processor(images=picture, return_tensors="pt")["pixel_values"].to(model.device)
        result, side = self._served.current.predict(path), pixels.shape[-1]
        assert isinstance(result, TeethResult) and result.mask is not None
        teeth = np.asarray(PIL.Image.fromarray(result.mask).resize((side, side), PIL.Image.Resampling.NEAREST))
        return _Embedded(result.image, model.get_image_embeddings(pixels), side, teeth * (result.refusal is None))

    def __call__(self, request: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        mask, image = self.outline(request)
        path = Path(request["folder"], f"{request['folder'].name}.nrrd")
        write_nrrd(mask.view(np.uint8), as_shown(image, request), path)
        return str(path), {"area_px": int(mask.sum())}

    def outline(self, request: Mapping[str, Any]) -> tuple[np.ndarray, ImageInfo]:
        inside, outside, roi = (_numbers(request, key) for key in ("foreground", "background", "roi"))
        if not len(inside) and not len(roi):
            raise InputError("click on a tooth, or draw a box around it")
        embedded = self._served.in_turn(lambda: self.embed(request["image"], request["version"]))
        size = np.array([embedded.image.width, embedded.image.height])
        if ((inside < -0.5) | (inside >= size - 0.5)).any():
            raise InputError(f"a click is outside the image of {size[0]} x {size[1]}")
        prompts = ((each + 0.5) * embedded.side / size for each in (inside, outside, roi))
        logits = self._served.in_turn(lambda: self._logits(embedded, *prompts))

        parts = ndimage.label(F.interpolate(logits[None, None], size[::-1].tolist(), mode="bilinear")[0, 0] > 0)[0]
        clicked = [part for x, y in np.round(inside).astype(int) if (part := parts[y, x])]
        mask = np.isin(parts, clicked or np.bincount(parts[parts > 0], minlength=2)[1:].argmax() + 1)
        for box in ndimage.find_objects(mask.view(np.uint8)):
            mask[box] = ndimage.binary_fill_holes(mask[box])
        return mask, embedded.image

    @torch.no_grad()
    def _logits(self, embedded: _Embedded, inside: np.ndarray, outside: np.ndarray, box: np.ndarray) -> torch.Tensor:
        model, teeth = self._sam[0], embedded.teeth
        if not len(box) and (found := [fdi for x, y in inside.astype(int) if (fdi := teeth[y, x])]):
            # A background point on the found tooth says that its box is wrong.
            tooth = np.isin(teeth, found)
            if not any(tooth[y, x] for x, y in outside.astype(int).clip(0, embedded.side - 1)):
                box = np.concatenate([np.argwhere(tooth.T), inside])
        prompts = {}
        if len(box):
            prompts["input_boxes"] = torch.tensor(np.concatenate([box.min(axis=0), box.max(axis=0)]))[
                None, None
            ].float()
        if len(inside) + len(outside):
            prompts["input_points"] = torch.tensor(np.concatenate([inside, outside]))[None, None].float()
            prompts["input_labels"] = torch.tensor([1] * len(inside) + [0] * len(outside))[None, None]
        prompts = {key: value.to(model.device) for key, value in prompts.items()}
        logits = model(image_embeddings=embedded.features, multimask_output=not len(box), **prompts).pred_masks[0, 0]
        areas = np.bincount(teeth.ravel())[1:]
        typical = np.median(areas[areas > 0]) / teeth.size if areas.any() else 0.01
        return logits[((logits > 0).float().mean((1, 2)) / typical).log().abs().argmin()].float().cpu()
