"""Image encoders for TeethSEG. Each returns its feature maps from fine to coarse, and lists their ``channels``."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import timm
import torch
from timm.models import register_model, resnet18
from torch import nn


@register_model
def resnet18_deep(pretrained: bool = False, **model_args: Any) -> nn.Module:
    """A ResNet-18 with ResNet-34's six blocks at stride 16, where a tooth gets the context for its number.

    The four added blocks start as the identity, so it can go on from any ResNet-18's weights.
    """
    return resnet18(pretrained, layers=(2, 2, 6, 2), pretrained_strict=False, **model_args)


class TimmEncoder(nn.Module):
    """Any timm model that offers feature maps.

    Args:
        out_indices: the stages, or a ViT's blocks, to return. Later ones are not built or run.
        frozen: names of its modules or parameters that training leaves as they are, which saves time.
        model_args: passed on to timm, such as a ViT's ``img_size``.

    Example:
        >>> [tuple(each.shape) for each in TimmEncoder("resnet18", [1, 2])(torch.rand(1, 3, 64, 64))]
        [(1, 64, 16, 16), (1, 128, 8, 8)]
    """

    def __init__(
        self,
        name: str,
        out_indices: Sequence[int],
        pretrained: bool = False,
        frozen: Sequence[str] = (),
        **model_args: Any,
    ) -> None:
        super().__init__()
        self.model: Any = timm.create_model(
            name, pretrained=pretrained, features_only=True, out_indices=tuple(out_indices), **model_args
        )
        for each in frozen:
            attrgetter(each)(self.model).requires_grad_(False)
        self.channels: list[int] = self.model.feature_info.channels()

    def forward(self, x: torch.Tensor) -> list[torch.Tensor]:
        return self.model(x)


class OpenClipEncoder(nn.Module):
    """The patch tokens of an open_clip vision transformer, as one map.

    Args:
        pretrained: open_clip's tag for the weights, such as ``openai``; None for random weights.
        image_size: the input's side, where it is not the model's own.
        model_args: passed on to open_clip.

    Example:
        >>> vision = {"image_size": 64, "patch_size": 16, "width": 64, "layers": 1}
        >>> text = {"width": 8, "heads": 1, "layers": 1}
        >>> OpenClipEncoder("ViT-B-16", vision_cfg=vision, text_cfg=text)(torch.rand(1, 3, 64, 64))[0].shape
        torch.Size([1, 64, 4, 4])
    """

    def __init__(
        self, name: str, pretrained: str | None = None, image_size: int | None = None, **model_args: Any
    ) -> None:
        import open_clip  # It takes seconds to import, and only this encoder needs it.

        super().__init__()
        self.visual: Any = open_clip.create_model(name, pretrained, force_image_size=image_size, **model_args).visual
        self.visual.output_tokens = True
        self.visual.proj = None  # It serves only the pooled token, and would get no gradient.
        self.channels: list[int] = [self.visual.transformer.width]

    def forward(self, x: torch.Tensor) -> list[torch.Tensor]:
        _, tokens = self.visual(x)
        return [tokens.transpose(1, 2).unflatten(2, self.visual.grid_size)]
