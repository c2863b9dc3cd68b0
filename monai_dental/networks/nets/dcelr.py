"""D-CeLR: cephalometric landmark regression with two encoders."""

from collections.abc import Sequence

import timm
import torch
from torch import nn

from monai_dental.networks.blocks.anchors import ShapeAnchors
from monai_dental.networks.blocks.convention import Convention
from monai_dental.networks.blocks.features import MultiLevelFusion, TopDownPyramid, conv_norm
from monai_dental.networks.blocks.landmark_encoders import (
    EstimateHead,
    FinetuneEncoder,
    ReferenceEncoder,
    heatmap_estimates,
    heatmap_support,
)
from monai_dental.networks.blocks.meta import with_meta_of, without_meta
from monai_dental.networks.blocks.positions import width_and_height

#: The multiple of sigma that holds 95 % of a Laplace distribution in the plane.
UNCALIBRATED_SCALE = 4.0


class DCeLR(nn.Module):
    """Dai et al., "A Cephalometric Landmark Regression Method based on Dual-encoder for High-resolution X-ray
    Image", MICCAI 2024. The defaults are the paper's. Inputs may have any size.

    Args:
        num_landmarks: how many points to find.
        in_channels: channels of the input image.
        backbone: a timm model whose last four feature maps are S2 to S5.
        pretrained: download the backbone's pretrained weights.
        hidden_size: width of both encoders (Table 3).
        mlp_dim: width of their feed-forward layers.
        num_heads: their attention heads.
        reference_layers: layers of the reference encoder (Table 4). 0 regresses from the mean feature.
        finetune_layers: layers of the finetune encoder (Table 4). 0 returns the coarse points.
        fused_levels: how many of S5, S4, S3 and S2 make the fused map (Table 2).
        heatmap: add the one-channel heatmap head on S5, which only training uses.
        dense_coarse: take the coarse points from one heatmap per landmark at stride 8. Not in the paper.
        patch_size: above 1, finetune layers read patches of this size at strides 4 and 8. Not in the paper.
        denoising: in training, each value adds a group of queries that starts at the truth plus Gaussian noise
            with that deviation, in pixels. Not in the paper.
        pyramid_channels: channels of the pyramid behind ``dense_coarse`` and ``patch_size``.
        drop_path: in training, the chance that the backbone's last block is skipped. Not in the paper.
        anchored: with ``dense_coarse``, the indices of landmarks that have no heatmap. See ``ShapeAnchors``.
        keep_fused: read the fused map as well as the patches, which otherwise replace it.
        frozen: names of the backbone's modules that training leaves as they are, which saves time.

    Example:
        >>> from monai_dental.losses import DCeLRLoss
        >>> net = DCeLR(3, backbone="resnet18", hidden_size=32, mlp_dim=32, num_heads=2)
        >>> images, points = torch.rand(2, 1, 64, 64), 64 * torch.rand(2, 3, 2)
        >>> DCeLRLoss()(net(images), points).backward()
        >>> net.eval()(images).shape
        torch.Size([2, 3, 5])
    """

    denoising: list[float]
    radius_scale: torch.Tensor

    def __init__(
        self,
        num_landmarks: int,
        in_channels: int = 1,
        backbone: str = "resnet34",
        pretrained: bool = False,
        hidden_size: int = 512,
        mlp_dim: int = 1024,
        num_heads: int = 8,
        reference_layers: int = 4,
        finetune_layers: int = 4,
        fused_levels: int = 4,
        heatmap: bool = True,
        dense_coarse: bool = False,
        patch_size: int = 1,
        denoising: Sequence[float] = (),
        pyramid_channels: int = 64,
        drop_path: float = 0.0,
        anchored: Sequence[int] = (),
        keep_fused: bool = False,
        frozen: Sequence[str] = (),
    ) -> None:
        super().__init__()
        if num_landmarks < 1:
            raise ValueError(f"num_landmarks must be at least 1, got {num_landmarks}.")
        if hidden_size % num_heads or hidden_size % 4:
            raise ValueError(f"hidden_size must be divisible by 4 and by num_heads, got {hidden_size}.")
        if not 1 <= fused_levels <= 4:
            raise ValueError(f"fused_levels must be between 1 and 4, got {fused_levels}.")
        self.backbone = timm.create_model(
            backbone,
            pretrained=pretrained,
            in_chans=in_channels,
            features_only=True,
            out_indices=(-4, -3, -2, -1),
            drop_path_rate=drop_path,
        )
        for name in frozen:
            self.backbone.get_submodule(name).requires_grad_(False)
        channels = self.backbone.feature_info.channels()
        reads_patches = patch_size > 1 and finetune_layers > 0
        widths = (hidden_size, mlp_dim, num_heads)

        self.heatmap = nn.Conv2d(channels[-1], 1, 3, padding=1) if heatmap else None
        self.fusion = (
            MultiLevelFusion(channels[-fused_levels:], hidden_size) if keep_fused or not reads_patches else None
        )
        # With no finetune encoder to read the fused map, the coarse stage reads it in place of S5.
        self.project = conv_norm(channels[-1], hidden_size) if finetune_layers else None
        self.reference = ReferenceEncoder(num_landmarks, *widths, reference_layers)
        self.pyramid = (
            TopDownPyramid([*channels[:-1], hidden_size], pyramid_channels) if dense_coarse or reads_patches else None
        )
        self.dense_head = nn.Conv2d(pyramid_channels, num_landmarks - len(anchored), 1) if dense_coarse else None
        self.anchors = ShapeAnchors(num_landmarks, anchored) if dense_coarse and anchored else None
        self.coarse_head = None if dense_coarse else EstimateHead(hidden_size, reach=0.2)
        map_channels = [pyramid_channels] * 2 if reads_patches else [hidden_size]
        self.finetune = (
            FinetuneEncoder(num_landmarks, map_channels, patch_size, *widths, finetune_layers)
            if finetune_layers
            else None
        )
        self.convention = Convention(num_landmarks)
        self.fused_levels = fused_levels
        self.denoising = [float(noise) for noise in denoising]
        # Turns sigma into a 95 % radius. Training calibrates it.
        self.register_buffer("radius_scale", torch.tensor(UNCALIBRATED_SCALE))

    def forward(self, x: torch.Tensor, truth: torch.Tensor | None = None) -> torch.Tensor | dict[str, torch.Tensor]:
        """Find the landmarks in images (B, C, H, W).

        Args:
            truth: the true points (B, K, 2), from which the denoising queries start.

        Returns:
            In ``train()``, or given ``truth``: the named outputs of ``stages``, for ``DCeLRLoss``. Otherwise their
            ``points`` alone, as MONAI's evaluators and the export need.
        """
        if torch.jit.is_scripting():
            outputs = self.stages(x, truth)
        else:
            outputs = self.stages(without_meta(x), None if truth is None else without_meta(truth))
            outputs["points"] = with_meta_of(outputs["points"], x)
        if self.training or truth is not None:
            return outputs
        return outputs["points"]

    def stages(self, x: torch.Tensor, truth: torch.Tensor | None = None) -> dict[str, torch.Tensor]:
        """The output of each stage that this network has. Estimates are x, y and two sigmas, as shares of ``size``.

        Returns:
            points: (B, K, 5), as x, y, sigma_x and sigma_y in pixels, (0, 0) being the centre of the top-left pixel;
                and the support, which is the probability that the point is within a sixteenth of the image of there.
            size: the images' width and height.
            offsets: the convention's (B, K, 2), in pixels. They are in ``points``, and not in the estimates.
            coarse: the reference encoder's estimates (B, K, 4).
            dense: in their place, a heatmap's logits for each landmark, or for those of ``with_heatmaps``.
            fine: the finetune encoder's estimates (layers, B, groups, K, 4). Groups after the first are denoising.
            heatmap: the paper's one-channel logits, for training only.
        """
        size = width_and_height(x)
        outputs = {"size": size}
        levels = self.backbone(x)

        maps: list[torch.Tensor] = []
        if self.fusion is not None:
            maps = [self.fusion(levels[-self.fused_levels :])]
        queries, context = self.reference(maps[0] if self.project is None else self.project(levels[-1]))
        pyramid: list[torch.Tensor] = []
        if self.pyramid is not None:
            pyramid = self.pyramid([levels[0], levels[1], levels[2], context])

        estimates = torch.full_like(queries[..., :2], 0.5)
        if self.dense_head is not None:
            outputs["dense"] = self.dense_head(pyramid[1])
            estimates = heatmap_estimates(outputs["dense"].detach())
        if self.anchors is not None:
            estimates = self.anchors(estimates, size)
        if self.coarse_head is not None:
            estimates = self.coarse_head(queries, estimates)
            outputs["coarse"] = estimates
        outputs["offsets"] = self.convention(estimates[..., :2].detach() * size)

        if self.finetune is not None:
            starts = [estimates[..., :2].detach()]
            if truth is not None:
                known = torch.where(truth.isnan(), starts[0], (truth - outputs["offsets"] + 0.5) / size)
                for noise in self.denoising:
                    starts.append(known + torch.randn_like(known) * noise / size)
            read = pyramid[:2] + maps if self.finetune.patch_size > 1 else maps
            read = [each.float() for each in read]  # Under autocast, every layer would convert them again.
            outputs["fine"] = self.finetune(read, torch.stack(starts, dim=1))
            estimates = outputs["fine"][-1, :, 0]

        if self.training or truth is not None:
            if self.anchors is not None:
                outputs["with_heatmaps"] = torch.tensor(self.anchors.others, device=x.device)
            if self.heatmap is not None:
                outputs["heatmap"] = self.heatmap(levels[-1])
        outputs["points"] = self._in_pixels(estimates, outputs)
        return outputs

    def _in_pixels(self, estimates: torch.Tensor, outputs: dict[str, torch.Tensor]) -> torch.Tensor:
        points, sigma, size, radius = estimates[..., :2], estimates[..., 2:], outputs["size"], 1 / 16
        # Sigma stays small on an image unlike any seen in training. A heatmap spreads out, so it tells better.
        if self.anchors is not None:
            support = heatmap_support(outputs["dense"], points[:, self.anchors.others], radius)
            support = self.anchors.merge(support, support.mean(1, keepdim=True))
        elif "dense" in outputs:
            support = heatmap_support(outputs["dense"], points, radius)
        else:
            support = (1 - torch.exp(-radius / sigma)).prod(-1, keepdim=True)
        return torch.cat([points * size - 0.5 + outputs["offsets"], sigma * size, support], dim=-1)
