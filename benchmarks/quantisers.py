"""Our 8-bit ResNet beside the one that ONNX Runtime's own quantiser makes. It needs the export extra."""

import argparse
import time
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

import monai_dental
from monai_dental.inferers.int8 import in_int8, load_onnxruntime
from monai_dental.inferers.resnet_graph import is_plain_resnet


class Quantised(torch.nn.Module):
    """``quantize_static``, per channel and with the seven bits that processors without VNNI need."""

    def __init__(self, resnet: torch.nn.Module, samples: list[torch.Tensor], folder: str) -> None:
        super().__init__()
        onnxruntime, floats, whole = load_onnxruntime(), Path(folder, "floats.onnx"), Path(folder, "int8.onnx")
        from onnxruntime.quantization import QuantType, quantize_static

        torch.onnx.export(resnet, (samples[0],), floats, input_names=["image"], dynamo=True, verbose=False)
        batches = ({"image": each.contiguous().numpy()} for each in samples)
        reader = SimpleNamespace(get_next=lambda: next(batches, None))
        quantize_static(floats, whole, reader, per_channel=True, reduce_range=True, activation_type=QuantType.QUInt8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self.session = onnxruntime.InferenceSession(whole, options)

    def forward(self, x: torch.Tensor) -> list[torch.Tensor]:
        return [torch.from_numpy(each) for each in self.session.run(None, {"image": x.contiguous().numpy()})]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("films", type=Path, nargs="+", help="at 0.1 mm per pixel")
    films = parser.parse_args().films
    model: Any = monai_dental.CephModel("ceph_landmarks", device="cpu", int8=False)
    floats, samples = model._network, list[torch.Tensor]()
    (resnet,) = filter(is_plain_resnet, floats.modules())
    with resnet.register_forward_pre_hook(lambda _, inputs: samples.append(inputs[0])):
        model.predict(model.root.with_name("ceph_tracing") / "docs" / "average_cephalogram.jpg")

    def points() -> np.ndarray:
        return np.array([[(each.x, each.y) for each in model.predict(film).landmarks] for film in films])

    exact = points()
    with TemporaryDirectory() as folder:
        for name, prepare in {
            "ours": lambda: in_int8(floats),
            "quantize_static": lambda: deepcopy(floats, {id(resnet): Quantised(resnet, samples, folder)}),
        }.items():
            began = time.process_time()
            model._network = prepare()
            ready = time.process_time()
            moved = 0.1 * np.linalg.norm(points() - exact, axis=-1).mean()
            each = (time.process_time() - ready) / len(films)
            print(f"{name}: {ready - began:.1f} s to prepare, {each:.2f} s a film, {moved:.3f} mm from floats")


if __name__ == "__main__":
    main()
