"""A bundle's network as a file that other programs can run."""

import json
from pathlib import Path

import torch

from monai_dental.bundle.locate import read_config
from monai_dental.bundle.models import CephModel, TeethModel
from monai_dental.io.files import replacing


def _example(model: CephModel | TeethModel) -> torch.Tensor:
    image = read_config(model.root, "metadata")["network_data_format"]["inputs"]["image"]
    return torch.zeros(1, image["num_channels"], *image["spatial_shape"], device=model.device)


def _metadata(model: CephModel | TeethModel) -> str:
    return json.dumps(read_config(model.root, "metadata"), indent=1)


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
