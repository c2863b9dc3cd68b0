"""Running a network's ResNet, which is most of its work, in 8 bits on ONNX Runtime."""

import os
from copy import deepcopy
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import nn

from monai_dental.inferers.resnet_graph import is_plain_resnet, resnet_graph

_copies: WeakKeyDictionary[nn.Module, tuple[list[float], nn.Module]] = WeakKeyDictionary()


def load_onnxruntime() -> Any:
    """ONNX Runtime reports its use to its maker, from the moment it is imported, unless it is told not to."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


class _Int8ResNet(nn.Module):
    def __init__(self, resnet: nn.Module) -> None:
        super().__init__()
        onnxruntime = load_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.add_session_config_entry("session.force_spinning_stop", "1")  # PyTorch needs the cores next.
        graph = resnet_graph(resnet).SerializeToString()
        self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def forward(self, x: torch.Tensor) -> list[torch.Tensor]:
        return [torch.from_numpy(each) for each in self.session.run(None, {"image": x.contiguous().numpy()})]


def in_int8(network: Any) -> Any:
    """A copy of a network on the CPU, with its plain ResNets in 8 bits; any other network as it is.

    The copy is kept until the network's weights change.
    """
    if not isinstance(network, nn.Module) or network.training:
        return network
    resnets = list(filter(is_plain_resnet, network.modules()))
    tensors = [*network.parameters(), *network.buffers()]
    if not resnets or not all(tensor.is_cpu for tensor in tensors):
        return network
    state = [float(tensor.detach().sum()) for tensor in tensors]  # Any step of training changes these.
    if network not in _copies or _copies[network][0] != state:
        _copies[network] = state, deepcopy(network, {id(resnet): _Int8ResNet(resnet) for resnet in resnets})
    return _copies[network][1]
