import os
import subprocess
import sys
from copy import deepcopy

import numpy as np
import pytest
import timm
import torch

from monai_dental import CephModel, TeethModel, read_result
from monai_dental.inferers.int8 import in_int8
from monai_dental.inferers.resnet_graph import is_plain_resnet
from tests.generated import positions


def backbone(name="resnet18", out_indices=(1, 2, 3), **options):
    return timm.create_model(name, features_only=True, out_indices=out_indices, **options)


@pytest.mark.parametrize("options", [{}, {"output_stride": 8}, {"name": "resnet34", "drop_path_rate": 0.1}])
def test_a_resnet_in_8_bits_gives_nearly_the_same_maps_at_any_size(options):
    torch.manual_seed(0)
    network = torch.nn.Sequential(backbone(zero_init_last=False, **options))
    torch.optim.swa_utils.update_bn([torch.randn(4, 3, 64, 64)], network)
    with torch.no_grad():
        for image in (torch.randn(1, 3, 64, 64), torch.randn(2, 3, 75, 50)):
            for got, expected in zip(in_int8(network.eval())(image), network(image), strict=True):
                assert 0 < (got - expected).norm() / expected.norm() < 0.35


def test_other_networks_are_left_alone():
    for other in (backbone("resnet18d"), backbone("resnet26"), backbone("seresnet18"), backbone(out_indices=(0, 1))):
        assert not is_plain_resnet(other)
        assert in_int8(other.eval()) is other
    training, elsewhere = backbone().train(), backbone().eval().to("meta")
    assert in_int8(training) is training
    assert in_int8(elsewhere) is elsewhere


def test_the_copy_is_kept_until_the_weights_change(teeth):
    network, image = deepcopy(teeth._network), torch.randn(1, 3, 64, 64)
    first = in_int8(network)
    assert in_int8(network) is first is not network
    network.load_state_dict({"encoder.model.conv1.weight": -network.encoder.model.conv1.weight}, strict=False)
    assert not torch.allclose(in_int8(network)(image), first(image), atol=0.1)


def test_8_bits_barely_move_the_landmarks(ceph, shared):
    film = shared / "isbi2015" / "images" / "140.jpg"
    moved = np.linalg.norm(
        positions(ceph.predict(film)) - positions(CephModel(ceph.root, int8=False).predict(film)), axis=1
    )
    assert 0 < 0.1 * moved.mean() < 0.1


def test_8_bits_barely_move_the_outlines(teeth, arch):
    mask, exact = teeth.predict(arch).mask, TeethModel(int8=False).predict(arch).mask
    assert 0.98 < (mask == exact)[exact > 0].mean() < 1


def test_fast_takes_fewer_looks_for_nearly_the_same_result(ceph, command, film, tmp_path):
    assert (
        command("ceph", film, "-o", tmp_path, "--bundle", ceph.root, "--fast", "--no-int8", "--formats", "json")[0] == 0
    )
    model, looks = CephModel(ceph.root, fast=True, int8=False), []
    model._network.register_forward_hook(lambda *_: looks.append(1))
    found = positions(model.predict(film))
    assert len(looks) == 2
    assert np.array_equal(found, positions(read_result(tmp_path / f"{film.stem}.json")))
    assert 0 < np.linalg.norm(found - positions(ceph.predict(film)), axis=1).mean() < 3


def test_onnx_runtime_is_loaded_with_its_telemetry_off(arch, tmp_path):
    """With it on, the runtime saves an identifier for the computer in the user's cache."""
    code = "import sys, monai_dental; monai_dental.TeethModel(device='cpu').predict(sys.argv[1])"
    before = "import sys, monai_dental.bundle.models; assert 'onnxruntime' not in sys.modules"
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("ORT_", "XDG_"))}
    subprocess.run([sys.executable, "-c", f"{before}; {code}", arch], env=environment | {"HOME": tmp_path}, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))
