"""Seconds for one pass of a shipped network in each CPU runtime. It needs: pip install openvino torchao"""

import argparse
import sys
import timeit
from collections.abc import Callable, Iterator
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch._inductor import config as inductor

import monai_dental
from monai_dental.bundle.exporting import write_onnx
from monai_dental.inferers.int8 import in_int8, load_onnxruntime
from monai_dental.inferers.resnet_graph import is_plain_resnet, resnet_graph
from monai_dental.transforms.view import View, size_of


class Call(torch.nn.Module):
    def __init__(self, function: Callable[[torch.Tensor], Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: torch.Tensor) -> Any:
        return self.function(x)


def openvino(graph: bytes) -> Call:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # OpenVINO then sends no usage reports.
    from openvino import Core

    settings = {"INFERENCE_NUM_THREADS": torch.get_num_threads(), "INFERENCE_PRECISION_HINT": "f32"}
    model = Core().compile_model(Core().read_model(graph), "CPU", settings)
    return Call(lambda x: [torch.from_numpy(each) for each in model(x.contiguous().numpy()).to_tuple()])


def torchao_int8(resnet: torch.nn.Module, image: torch.Tensor) -> Call:
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
    from torchao.quantization.pt2e.quantizer import x86_inductor_quantizer as x86

    quantizer = x86.X86InductorQuantizer().set_global(x86.get_default_x86_inductor_quantization_config())
    observed = prepare_pt2e(torch.export.export(deepcopy(resnet), (image,)).module(), quantizer)
    observed(image)
    return Call(torch.compile(convert_pt2e(observed)))


def runtimes(model: Any, image: torch.Tensor, folder: str) -> Iterator[tuple[str, Callable[[torch.Tensor], Any]]]:
    """In floats, a runtime gets the whole network. In 8 bits it gets the ResNet, and PyTorch runs the rest."""
    network = model._network
    (resnet,) = filter(is_plain_resnet, network.modules())
    yield "PyTorch", network
    yield "ONNX Runtime, int8", in_int8(network)
    yield "OpenVINO, int8", deepcopy(network, {id(resnet): openvino(resnet_graph(resnet).SerializeToString())})
    write_onnx(model, path := Path(folder, "model.onnx"))
    options = load_onnxruntime().SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = load_onnxruntime().InferenceSession(path, options)
    yield "ONNX Runtime", lambda x: session.run(None, {"image": x.contiguous().numpy()})
    yield "OpenVINO", openvino(path.read_bytes())
    yield "torch.compile", torch.compile(network)
    yield "torch.compile, int8", deepcopy(network, {id(resnet): torchao_int8(resnet, image)})


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=("ceph", "teeth"))
    model: Any = (monai_dental.CephModel if parser.parse_args().task == "ceph" else monai_dental.TeethModel)(
        None, "cpu"
    )
    pixels = model._preprocessing({"image": next(model.root.glob("docs/*.jpg"))})["image"].float()
    image = model._inferer.normalize(View.fit(size_of(pixels), model._inferer.size).resample(pixels))[None]
    with TemporaryDirectory() as folder, inductor.patch(freezing=True):
        began = timeit.default_timer()
        for name, run in runtimes(model, image, folder):
            run(image)
            ready = timeit.default_timer() - began
            each = sorted(timeit.repeat(lambda run=run: run(image), number=1, repeat=21))[10]  # type: ignore[misc]
            print(f"{name:<22}{each:6.3f} s a pass, after {ready:5.1f} s to prepare", flush=True)
            began = timeit.default_timer()


if __name__ == "__main__":
    main()
