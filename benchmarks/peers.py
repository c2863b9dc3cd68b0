"""Other people's networks, shaped so that our bundles train and run them on the same data and in the same way."""

from collections.abc import Sequence

import timm
import torch
from monai.networks.blocks import Convolution
from monai.networks.nets import UNet
from torch import nn
from torch.nn import functional as F
from torchvision.models.segmentation.deeplabv3 import ASPP

from monai_dental.anatomy.teeth import POSITIONS
from monai_dental.networks.blocks.landmark_encoders import heatmap_support
from monai_dental.networks.blocks.teeth_logits import pack, unpack

#: Background and tooth, the positions, contacts, and the kinds of view.
_CHANNELS = 2 + len(POSITIONS) + 1 + 4


def _with_view(logits: torch.Tensor) -> torch.Tensor:
    """Make the logits for the kind of view the same at every pixel, as TeethSEG's are."""
    view = unpack(logits.mean((2, 3), keepdim=True)).view
    return pack(unpack(logits)._replace(view=view), list(logits.shape[-2:]))


class DeepLabV3(nn.Module):
    """torchvision's ASPP on TeethSEG's own pretrained encoder, dilated to stride 8."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.encoder = timm.create_model(
            "resnet18.a1_in1k", pretrained, features_only=True, out_indices=[3], output_stride=8
        )
        self.head = nn.Sequential(ASPP(256, [4, 8, 12], 128), nn.Conv2d(128, _CHANNELS, 1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return _with_view(F.interpolate(self.head(self.encoder(x)[0]), x.shape[-2:], mode="bilinear"))


class MonaiUNet(UNet):
    """MONAI's residual U-Net. It has no pretrained weights."""

    def __init__(self) -> None:
        super().__init__(2, 3, _CHANNELS, (32, 64, 128, 192, 256), (2, 2, 2, 2), num_res_units=2, norm="batch")

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return _with_view(super().forward(x))


class PretrainedUNet(nn.Module):
    """A U-Net of MONAI's blocks on our own pretrained encoder, with its output at stride 4."""

    def __init__(self, in_channels: int, out_channels: int, pretrained: bool, width: int = 64) -> None:
        super().__init__()
        self.encoder = timm.create_model(
            "resnet18.a1_in1k", pretrained, in_chans=in_channels, features_only=True, out_indices=[1, 2, 3, 4]
        )
        self.stages = nn.ModuleList(
            Convolution(2, channels, width, norm="batch", act="relu")
            for channels in (512 + 256, width + 128, width + 64)
        )
        self.head = nn.Conv2d(width, out_channels, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        *skips, y = self.encoder(x)
        for stage, skip in zip(self.stages, skips[::-1], strict=True):
            y = stage(torch.cat([F.interpolate(y, skip.shape[-2:], mode="bilinear"), skip], dim=1))
        return self.head(y)


class TeethUNet(PretrainedUNet):
    """Like TeethSEG, it trains on logits smaller than the input."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__(3, _CHANNELS, pretrained)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        logits = super().forward(x)
        return _with_view(logits if self.training else F.interpolate(logits, x.shape[-2:], mode="bilinear"))


class Landmarker(nn.Module):
    """landmarker's heatmaps, loss and decoder, around a network whose output has 1 / ``stride`` of the input's size."""

    anchors = None

    def __init__(self, net: nn.Module, num_landmarks: int, image_size: Sequence[int], stride: int) -> None:
        from landmarker.heatmap import GaussianHeatmapGenerator
        from landmarker.losses import NLLLoss

        super().__init__()
        self.net, self.stride, self.loss = net, stride, NLLLoss()
        shape = tuple(side // stride for side in image_size[::-1])
        self.targets = GaussianHeatmapGenerator(num_landmarks, sigmas=2 / stride**0.5, heatmap_size=shape)
        self.register_buffer("radius_scale", torch.tensor(4.0))

    def forward(self, x: torch.Tensor, truth: torch.Tensor | None = None) -> torch.Tensor:
        """What ``DCeLR`` returns, with constant sigmas; or, given the truth, the loss."""
        from landmarker.heatmap.decoder import coord_local_soft_argmax

        logits = self.net(x)
        if truth is not None:
            return self.loss(logits, self.targets((truth.flip(-1) + 0.5) / self.stride - 0.5))
        # With a peak of 20, the decoder's exponential does not overflow and its padding of 0 has no weight.
        cells = coord_local_soft_argmax(logits - logits.amax((2, 3), keepdim=True) + 20, window=9, t=1).flip(-1) + 0.5
        support = heatmap_support(logits, cells / cells.new_tensor(logits.shape[:1:-1]), 1 / 16)
        return torch.cat([cells * self.stride - 0.5, torch.ones_like(cells), support], dim=-1)


class OwnLoss(nn.Module):
    def forward(self, loss: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
        return loss
