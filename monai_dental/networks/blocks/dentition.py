"""The part of TeethSEG that knows both jaws and the deciduous teeth. Not in the paper."""

import torch
from torch import nn
from torch.nn import functional as F

from monai_dental.anatomy.teeth import DENTITION, Jaw, position_of
from monai_dental.networks.blocks.class_tokens import APKLayer

#: The four rows that a tooth can be of: upper and lower permanent, then upper and lower deciduous.
ROW_OF = {fdi: (tooth.jaw is Jaw.LOWER) + 2 * tooth.deciduous for fdi, tooth in DENTITION.items()}
#: What an image without an occlusal arch can be, in the order of the channels.
BITE, TURNED_BITE, NO_TEETH = range(3)


class DentitionHead(nn.Module):
    """A class token for each of the 52 teeth, grown from its position's token, tells which row a pixel is of.

    It only reads the rest of the network. Untrained, it takes all teeth for permanent, and sees no bite.
    """

    positions: torch.Tensor
    membership: torch.Tensor
    prior: torch.Tensor

    def __init__(self, hidden_size: int, num_heads: int, gating: bool) -> None:
        super().__init__()
        places = [(position_of(fdi, bite=True), tooth.jaw) for fdi, tooth in DENTITION.items()]
        self.row_tokens = nn.Parameter(torch.randn(4, hidden_size))
        self.tooth_tokens = nn.Parameter(torch.zeros(len(places), hidden_size))
        self.apk = APKLayer(hidden_size, num_heads, gating, rows=places)
        project, kinds = nn.Linear(hidden_size, hidden_size, bias=False), nn.Linear(hidden_size, 3)
        with torch.no_grad():
            project.weight.zero_()
            kinds.weight.zero_()
            kinds.bias.copy_(torch.tensor([-1.5, -1.5, 0]))
        self.project = nn.Sequential(nn.LayerNorm(hidden_size), project)
        self.kinds = nn.Sequential(
            nn.LayerNorm(2 * hidden_size), nn.Linear(2 * hidden_size, hidden_size), nn.GELU(), kinds
        )
        self.register_buffer("positions", torch.tensor([each - 1 for each, _ in places]), persistent=False)
        self.register_buffer("membership", F.one_hot(torch.tensor(list(ROW_OF.values()))).float(), persistent=False)
        self.register_buffer("prior", torch.tensor([[0.0], [0], [-2], [-2]]), persistent=False)

    def forward(
        self, classes: torch.Tensor, features: torch.Tensor, teeth: torch.Tensor, summary: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The rows' logits (B, 4, h, w), and those of the image's kind (B, 3).

        Args:
            classes: the class tokens (B, 18, D).
            features: the decoder's map (B, D, h, w).
            teeth: the positions' logits (B, 16, H, W). A tooth's token counts where its position is likely.
            summary: of the whole image (B, 2 D).
        """
        tokens = classes[:, 2:][:, self.positions] + self.membership @ self.row_tokens + self.tooth_tokens
        tokens = self.project(self.apk(torch.cat([classes[:, :2], tokens], dim=1))[:, 2:])
        likely = F.interpolate(teeth.detach(), size=features.shape[-2:]).flatten(2).softmax(1)[:, self.positions]
        logits = tokens / tokens.shape[-1] @ features.flatten(2)
        rows = self.membership.T @ (logits * likely) + self.prior
        return rows.unflatten(2, features.shape[-2:]), self.kinds(summary)
