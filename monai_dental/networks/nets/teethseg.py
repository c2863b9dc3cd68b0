"""TeethSEG: tooth segmentation with class tokens and prior knowledge of the arch."""

from typing import Any

import torch
from torch import nn

from monai_dental.anatomy.teeth import POSITIONS
from monai_dental.networks.blocks.class_tokens import APKLayer, MaskedFusion, MSABlock, SkipFusion
from monai_dental.networks.blocks.dentition import DentitionHead
from monai_dental.networks.blocks.meta import with_meta_of, without_meta
from monai_dental.networks.blocks.positions import cell_centres, sine_positions
from monai_dental.networks.blocks.teeth_logits import TeethLogits, log_classes, pack, spread, unpack
from monai_dental.networks.blocks.upscalers import BilinearUpscaler, NaiveUpscaler
from monai_dental.networks.encoders import OpenClipEncoder, TimmEncoder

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
        five_views: add class tokens for the teeth of both jaws and both dentitions, and seven channels. Not in the
            paper. Weights load whether or not they were trained with it.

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
        five_views: bool = False,
    ) -> None:
        super().__init__()
        if num_classes < 2:
            raise ValueError(f"num_classes counts the background and at least one tooth, got {num_classes}.")
        if five_views and num_classes != 1 + len(POSITIONS):
            raise ValueError(f"five_views takes {1 + len(POSITIONS)} classes, got {num_classes}.")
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
        self.dentition = DentitionHead(hidden_size, num_heads, gating) if five_views else None
        self.classes_only = classes_only

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any, **kwargs: Any) -> None:
        head = f"{prefix}dentition."
        given = [name for name in state_dict if name.startswith(head)]
        if self.dentition is None:
            for name in given:
                del state_dict[name]
        elif not given:
            state_dict.update(self.dentition.state_dict(prefix=head))
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)

    @staticmethod
    def class_logits(output: torch.Tensor, num_classes: int | None = None) -> torch.Tensor:
        """The network's output as log-probabilities (B, num_classes, H, W). See ``unpack`` for ``num_classes``."""
        logits = unpack(output, num_classes)
        return log_classes(logits.foreground, logits.teeth)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Images (B, 3, H, W) -> ``named_logits`` as channels (B, num_classes + 6, H, W), and 7 more with five views.

        In training, logits smaller than the input keep their size, which ``TeethSEGLoss`` accepts at less cost.
        """
        if torch.jit.is_scripting():
            return self._one_tensor(x)
        return with_meta_of(self._one_tensor(without_meta(x)), x)

    def _one_tensor(self, x: torch.Tensor) -> torch.Tensor:
        logits, size = self.named_logits(x), list(x.shape[-2:])
        if self.classes_only:
            return log_classes(spread(logits.foreground, size), spread(logits.teeth, size))
        small = self.training and logits.teeth.shape[-1] <= size[-1]
        return pack(logits, list(logits.teeth.shape[-2:]) if small else size)

    def named_logits(self, x: torch.Tensor) -> TeethLogits:
        """Images (B, 3, H, W) -> each output, at the size at which it is computed."""
        maps = self.encoder(x)
        visual = self.project(maps[-1].flatten(2).transpose(1, 2))
        visual = visual + sine_positions(cell_centres(maps[-1]), visual.shape[-1])
        classes = torch.cat([self.class_tokens[:2], self.class_tokens[2:] + self.class_tokens[1]])
        classes, visual = self.fusion(classes.expand(x.shape[0], -1, -1), visual)
        summary = torch.cat([classes[:, 1], visual.amax(1)], dim=-1)

        features = visual.transpose(1, 2).unflatten(2, maps[-1].shape[-2:])
        features = features.to(maps[-1].dtype)  # Under autocast, the layer norm made it wider.
        for index, block in enumerate(self.msa):
            classes, features = block(classes, features, maps[max(0, len(maps) - 2 - index)])
        finest, tokens = self.upscale(features), self.project_classes(self.apk(classes))

        # Eq. 1 and 2, before their softmax.
        logits = (tokens / tokens.shape[-1] ** 0.5 @ finest.flatten(2)).unflatten(2, finest.shape[-2:])
        foreground, teeth = logits[:, :2], logits[:, 2:]
        rows: torch.Tensor | None = None
        bites: torch.Tensor | None = None
        if self.dentition is not None:
            rows, bites = self.dentition(classes, features, teeth, summary)
        return TeethLogits(foreground, teeth, self.contact_head(finest), self.view_head(summary), rows, bites)
