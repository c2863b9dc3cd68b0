"""A bundle's network as a file that other programs can run."""

import json
from pathlib import Path

import torch

from monai_dental.bundle.locate import find_bundle, read_config
from monai_dental.bundle.models import CephModel, TeethModel
from monai_dental.io.files import replacing

_STANDARDIZE = "monai_dental.transforms.Standardize"


def _example(model: CephModel | TeethModel) -> torch.Tensor:
    image = read_config(model.root, "metadata")["network_data_format"]["inputs"]["image"]
    return torch.zeros(1, image["num_channels"], *image["spatial_shape"], device=model.device)


def _metadata(model: CephModel | TeethModel) -> str:
    """The bundle's, with what a bundle of 0.1.0 does not say of its input and output."""
    metadata, usual = (read_config(root, "metadata") for root in (model.root, find_bundle(model.task)))
    for part, name in (("inputs", "image"), ("outputs", "pred")):
        own = metadata["network_data_format"][part][name]
        own |= usual["network_data_format"][part][name] | own
    if (normalize := read_config(model.root, "inference")["normalize"])["_target_"] != _STANDARDIZE:
        metadata["network_data_format"]["inputs"]["image"]["normalization"] = normalize
    return json.dumps(metadata, indent=1)


def write_metadata(model: CephModel | TeethModel, path: Path) -> None:
    path.write_text(_metadata(model) + "\n", encoding="utf-8")


def write_onnx(model: CephModel | TeethModel, path: Path) -> None:
    """For one standardised ``image`` of the bundle's input size."""
    names = {"input_names": ["image"], "output_names": ["pred"]}
    program = torch.onnx.export(model._network, (_example(model),), dynamo=True, verbose=False, **names)  # type: ignore[arg-type]
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # Stack traces, with this computer's paths.
    program.model.metadata_props["metadata.json"] = _metadata(model)
    with replacing(path) as temporary:
        program.save(temporary, external_data=False)


def write_torchscript(model: CephModel | TeethModel, path: Path) -> None:
    with replacing(path) as temporary:
        torch.jit.save(torch.jit.script(model._network), temporary, {"metadata.json": _metadata(model)})
