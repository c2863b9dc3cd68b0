"""A ResNet as an 8-bit ONNX graph.

PyTorch's exporter takes up to half a minute, and the usual quantisers need sample images. This takes a moment, and
reads each layer's range from its batch norm. So it is done whenever weights are loaded, and no file can go stale.
"""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper
from timm.layers import DropPath
from timm.models import FeatureListNet
from timm.models.resnet import BasicBlock
from torch import nn
from torch.nn.utils import fuse_conv_bn_weights

#: An 8-bit tensor holds each channel's mean, and this many of its deviations to either side.
_DEVIATIONS = 5
#: Weights get seven bits, because processors without VNNI overflow with eight.
_LARGEST_WEIGHT = 63
_PARTS = {FeatureListNet, BasicBlock, nn.Sequential, nn.Conv2d, nn.BatchNorm2d, nn.ReLU, nn.MaxPool2d}


def is_plain_resnet(module: Any) -> bool:
    """Whether this is timm's ``resnet18`` or the like, and returns the maps of its stages."""
    return (
        isinstance(module, FeatureListNet)
        and {type(each) for each in module.modules()} - {nn.Identity, DropPath} == _PARTS
        and isinstance(module["conv1"], nn.Conv2d)
        and all(stage.startswith("layer") for stage in module.return_layers)
    )


@dataclass(frozen=True)
class _Tensor:
    """A value in the graph, with each channel's ``mean`` and ``variance``. In 8 bits, one level is ``step``."""

    name: str
    mean: Any = 0.0
    variance: Any = 1.0
    step: float | None = None


def _whole_weights(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A convolution's weights as integers, and what 1 stands for in each output channel."""
    rows = weight.reshape(len(weight), -1)
    steps = np.maximum(np.abs(rows).max(axis=1) / (_LARGEST_WEIGHT - 1), 1e-6).astype(np.float32)
    # Rounding the running sum makes the errors of neighbouring taps cancel, since they see nearly the same input.
    whole = np.diff((rows / steps[:, None]).cumsum(axis=1).round(), axis=1, prepend=0)
    return whole.astype(np.int8).reshape(weight.shape), steps


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []
        self._names = map("t{}".format, count())

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """``inputs`` are names or arrays. Returns the output's name."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [output := next(self._names)], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), name := next(self._names)))
        return name

    def rounded(self, x: _Tensor, relu: bool) -> _Tensor:
        """In 8 bits. Letting the levels start at 0 does the work of a ReLU."""
        reach = _DEVIATIONS * np.sqrt(x.variance)
        low = 0 if relu else min((x.mean - reach).min(), 0)
        step = (max((x.mean + reach).max(), 1e-3) - low) / 255
        levels = np.float32(step), np.round(-low / step).astype(np.uint8)
        name = self.node("DequantizeLinear", self.node("QuantizeLinear", x.name, *levels), *levels)
        return _Tensor(name, x.mean.clip(min=0) if relu else x.mean, x.variance, step)

    def convolve(self, x: _Tensor, conv: Any, norm: Any) -> _Tensor:
        """A convolution with its batch norm folded in; in integers, if ``x`` is."""
        statistics = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
        folded = fuse_conv_bn_weights(conv.weight, conv.bias, *statistics)
        inputs: list[Any] = [each.detach().numpy() for each in folded]
        if x.step is not None:
            weight, steps = _whole_weights(inputs[0])
            bias_steps = steps * np.float32(x.step)
            bias = (inputs[1] / bias_steps).round().clip(-(2**30), 2**30).astype(np.int32)
            inputs = [
                self.node("DequantizeLinear", weight, steps, np.zeros(len(steps), np.int8), axis=0),
                self.node("DequantizeLinear", bias, bias_steps, axis=0),
            ]
        name = self.node("Conv", x.name, *inputs, strides=conv.stride, pads=conv.padding * 2, dilations=conv.dilation)
        variance = norm.weight**2 * norm.running_var / (norm.running_var + norm.eps)
        return _Tensor(name, norm.bias.detach().numpy(), variance.detach().numpy())

    def stem(self, resnet: Any) -> _Tensor:
        """It runs in floats, since eight bits would lose the faint edges of soft tissue."""
        x = self.convolve(_Tensor("image"), resnet.conv1, resnet.bn1)
        pooled = self.node("MaxPool", x.name, kernel_shape=(3, 3), strides=(2, 2), pads=(1, 1, 1, 1))
        return self.rounded(_Tensor(pooled, x.mean, 2 * x.variance), relu=True)  # Edges give it long tails.

    def block(self, x: _Tensor, block: Any) -> _Tensor:
        y = self.rounded(self.convolve(x, block.conv1, block.bn1), relu=True)
        y = self.rounded(self.convolve(y, block.conv2, block.bn2), relu=False)
        if block.downsample is not None:
            x = self.rounded(self.convolve(x, *block.downsample), relu=False)
        total = _Tensor(self.node("Add", x.name, y.name), x.mean + y.mean, x.variance + y.variance)
        return self.rounded(total, relu=True)


def resnet_graph(resnet: Any) -> ModelProto:
    """From ``image`` to the feature maps that a plain ResNet returns, all in floats."""
    builder, maps = _Builder(), {}
    x = builder.stem(resnet)
    for stage in (name for name in resnet if name.startswith("layer")):
        for block in resnet[stage]:
            x = builder.block(x, block)
        maps[stage] = builder.node("Identity", x.name)
    image, *outputs = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * 4)
        for name in ("image", *(maps[stage] for stage in resnet.return_layers))
    )
    graph = helper.make_graph(builder.nodes, "resnet", [image], outputs, builder.constants)
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
