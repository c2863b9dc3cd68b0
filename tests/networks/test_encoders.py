import torch

from monai_dental.inferers.resnet_graph import is_plain_resnet
from monai_dental.networks import TimmEncoder


def test_the_deep_resnet_starts_as_the_resnet_18_whose_weights_it_takes():
    plain, deep = (TimmEncoder(name, [1, 2, 3]).eval() for name in ("resnet18", "resnet18_deep"))
    for weight in plain.parameters():
        torch.nn.init.normal_(weight, std=0.1)
    missing, unexpected = deep.load_state_dict(plain.state_dict(), strict=False)
    assert {name[: len("model.layer3.2")] for name in missing} == {f"model.layer3.{block}" for block in range(2, 6)}
    assert not unexpected
    image = torch.rand(1, 3, 64, 64)
    assert all(map(torch.equal, plain(image), deep(image)))


def test_the_deep_resnet_can_run_in_8_bits():
    assert is_plain_resnet(TimmEncoder("resnet18_deep", [1, 2, 3]).model)
