"""Carrying a landmark model's weights over to another list of landmarks."""

from collections.abc import Mapping
from typing import Any

import torch
from monai.bundle import ConfigParser

from monai_dental.errors import InputError

Config = Mapping[str, Any]

_QUERIES = ("reference.content", "reference.position", "finetune.content", "finetune.position")


def _with_heatmaps(config: Config) -> list[str]:
    anchored = config["network_def"].get("anchored", ())
    return [id_ for index, id_ in enumerate(config["landmarks"]) if index not in anchored]


def anchored_landmarks(old: Config, landmarks: list[str]) -> list[int]:
    """The indices of the landmarks for which the old model has no heatmap."""
    mapped = _with_heatmaps(old)
    if len(set(mapped) & set(landmarks)) < 2:
        raise InputError("the bundle knows fewer than two of these landmarks; train without `fine_tune`")
    return [index for index, id_ in enumerate(landmarks) if id_ not in mapped]


def carried_over(weights: Mapping[str, torch.Tensor], old: Config, new: Config) -> dict[str, torch.Tensor]:
    """Each known landmark keeps its rows, at its new place.

    A new one's queries start near the mean of the others, its heatmap starts flat, and a new fused map starts silent.
    The anchors and the convention are left for training to fit again.
    """
    weights = {name: tensor for name, tensor in weights.items() if not name.startswith(("anchors.", "convention."))}
    generator = torch.Generator().manual_seed(0)
    for name in [name for name in _QUERIES if name in weights]:
        rows = weights[name].float()
        known = dict(zip(old["landmarks"], rows, strict=True))
        fresh = rows.mean(0) + 0.3 * rows.std() * torch.randn(len(new["landmarks"]), rows.shape[1], generator=generator)
        weights[name] = torch.stack([known.get(id_, row) for id_, row in zip(new["landmarks"], fresh, strict=True)])
    if "dense_head.weight" in weights:
        for name in ("dense_head.weight", "dense_head.bias"):
            known = dict(zip(_with_heatmaps(old), weights[name], strict=True))
            weights[name] = torch.stack([known.get(id_, 0 * weights[name][0]) for id_ in _with_heatmaps(new)])
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        untrained = ConfigParser({**new, "download_weights": False}).get_parsed_content("network_def").state_dict()
    if "fusion.weights" in untrained:
        untrained["fusion.weights"].zero_()
    return {
        name: tensor for name, tensor in untrained.items() if name.startswith(("anchors.", "convention.", "fusion."))
    } | weights
