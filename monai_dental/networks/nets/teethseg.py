"""TeethSEG: tooth segmentation with class tokens and prior knowledge of the arch."""

import torch
from torch import nn
from torch.nn import functional as F

from monai_dental.anatomy.teeth import POSITIONS
from monai_dental.networks.blocks.class_tokens import APKLayer, MaskedFusion, MSABlock, SkipFusion
from monai_dental.networks.blocks.meta import with_meta_of, without_meta
from monai_dental.networks.blocks.positions import cell_centres, sine_positions
from monai_dental.networks.blocks.upscalers import BilinearUpscaler, NaiveUpscaler
from monai_dental.networks.encoders import OpenClipEncoder, TimmEncoder

#: The output's channels: background and foreground, each tooth, contacts between teeth, and the kind of view.
FOREGROUND, TEETH, CONTACT, VIEW = slice(0, 2), slice(2, -5), -5, slice(-4, None)
#: The kinds of view, in the order of their channels. The first two have the incisors at the bottom.
UPPER, LOWER, TURNED, NO_ARCH = range(4)


class TeethSEG(nn.Module):
    """Zou et al., "Teeth-SEG: An Efficient Instance Segmentation Framework for Orthodontic Treatment based on
    Multi-Scale Aggregation and Anthropic Prior Knowledge", CVPR 2024. The defaults are the paper's.

    Two small heads are ours: one marks where two teeth touch, and one tells the kind of view.

    Args:
        encoder: gives the visual tokens, as its coarsest map.
        hidden_size: D (Table 10 d, e).
        mlp_dim: width of the fusion transformer's feed-forward layers.
        num_heads: heads of attention and of gating.
        fusion_layers: M (Table 10 b, c).
        msa_blocks: N_MSA (Table 10 f, g; 0 for Table 4 c, e).
        naive_upscalers: N_up.
        permutation: False upscales bilinearly instead (Table 4 a).
        gating: False uses attention in the MSA blocks and the APK layer (Table 4 b).
        apk: False leaves the APK layer out (Table 4 d, e).
        skip_width: above 0, each MSA block takes in the encoder's next finer map at this width. Not in the paper.
        num_classes: the background and the teeth. The first half of the teeth run from the midline to the image's
            right, and the others to its left.
        classes_only: return ``class_logits`` of the output, as MONAI's own losses and metrics take them.

    Example:
        >>> from monai.losses import DiceCELoss
        >>> encoder = TimmEncoder("resnet18", [1, 2, 3])
        >>> net = TeethSEG(encoder, 32, 32, 2, msa_blocks=2, num_classes=11, classes_only=True)
        >>> logits = net(torch.rand(2, 3, 64, 64))
        >>> logits.shape
        torch.Size([2, 11, 64, 64])
        >>> DiceCELoss(to_onehot_y=True, softmax=True)(logits, torch.randint(11, (2, 1, 64, 64))).backward()
    """

    def __init__(
        self,
        encoder: TimmEncoder | OpenClipEncoder,
        hidden_size: int = 768,
        mlp_dim: int = 3072,
        num_heads: int = 12,
        fusion_layers: int = 3,
        msa_blocks: int = 3,
        naive_upscalers: int = 2,
        permutation: bool = True,
        gating: bool = True,
        apk: bool = True,
        skip_width: int = 0,
        num_classes: int = 1 + len(POSITIONS),
        classes_only: bool = False,
    ) -> None:
        super().__init__()
        if num_classes < 2:
            raise ValueError(f"num_classes counts the background and at least one tooth, got {num_classes}.")
        shrink = 4**naive_upscalers if permutation else 1
        if hidden_size % num_heads or hidden_size % max(4, shrink):
            raise ValueError(f"hidden_size must be divisible by {num_heads} and {max(4, shrink)}, got {hidden_size}.")
        finer = encoder.channels[-2::-1] if skip_width else []
        skips = [SkipFusion(count, hidden_size, skip_width) for count in finer] + [None] * msa_blocks
        final_size = hidden_size // shrink

        self.encoder = encoder
        self.project = nn.Sequential(nn.Linear(encoder.channels[-1], hidden_size), nn.LayerNorm(hidden_size))
        self.class_tokens = nn.Parameter(torch.randn(1 + num_classes, hidden_size) * 0.5)
        self.fusion = MaskedFusion(hidden_size, mlp_dim, num_heads, fusion_layers)
        self.msa = nn.ModuleList(
            MSABlock(hidden_size, num_heads, gating, permutation, skip) for skip in skips[:msa_blocks]
        )
        self.upscale = nn.Sequential(
            *(NaiveUpscaler() if permutation else BilinearUpscaler() for _ in range(naive_upscalers))
        )
        self.apk = APKLayer(hidden_size, num_heads, gating, num_classes - 1) if apk else nn.Identity()
        self.project_classes = nn.Sequential(nn.LayerNorm(hidden_size), nn.Linear(hidden_size, final_size))
        self.contact_head = nn.Conv2d(final_size, 1, 1)
        self.view_head = nn.Sequential(
            nn.LayerNorm(2 * hidden_size), nn.Linear(2 * hidden_size, hidden_size), nn.GELU(), nn.Linear(hidden_size, 4)
        )
        self.classes_only = classes_only

    @staticmethod
    def class_logits(output: torch.Tensor) -> torch.Tensor:
        """The network's output (B, num_classes + 6, H, W) as log-probabilities (B, num_classes, H, W)."""
        foreground, teeth = output[:, :2].log_softmax(1), output[:, 2:-5].log_softmax(1)
        return torch.cat([foreground[:, :1], foreground[:, 1:] + teeth], dim=1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Images (B, 3, H, W) -> logits (B, num_classes + 6, H, W); the four view logits are the same at every pixel.

        In training, logits smaller than the input keep their size, which ``TeethSEGLoss`` accepts at less cost.
        """
        if torch.jit.is_scripting():
            return self._logits(x)
        return with_meta_of(self._logits(without_meta(x)), x)

    def _logits(self, x: torch.Tensor) -> torch.Tensor:
        maps = self.encoder(x)
        visual = self.project(maps[-1].flatten(2).transpose(1, 2))
        visual = visual + sine_positions(cell_centres(maps[-1]), visual.shape[-1])
        classes = torch.cat([self.class_tokens[:2], self.class_tokens[2:] + self.class_tokens[1]])
        classes, visual = self.fusion(classes.expand(x.shape[0], -1, -1), visual)
        view = self.view_head(torch.cat([classes[:, 1], visual.amax(1)], dim=-1))

        features = visual.transpose(1, 2).unflatten(2, maps[-1].shape[-2:])
        for index, block in enumerate(self.msa):
            classes, features = block(classes, features, maps[max(0, len(maps) - 2 - index)])
        features = self.upscale(features)
        classes = self.project_classes(self.apk(classes))

        # Eq. 1 and 2, before their softmax.
        logits = (classes / classes.shape[-1] ** 0.5 @ features.flatten(2)).unflatten(2, features.shape[-2:])
        logits = torch.cat([logits, self.contact_head(features)], dim=1)
        if self.classes_only or not self.training or logits.shape[-1] > x.shape[-1]:
            logits = F.interpolate(logits, size=x.shape[-2:], mode="bilinear")
        logits = torch.cat([logits, view[:, :, None, None].expand(-1, -1, logits.shape[-2], logits.shape[-1])], dim=1)
        return self.class_logits(logits) if self.classes_only else logits
