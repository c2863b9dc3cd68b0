import pytest
import torch
from monai.bundle import ConfigParser
from monai.data import MetaTensor
from torch.utils.flop_counter import FlopCounterMode

from monai_dental.bundle.locate import find_bundle
from monai_dental.inferers import Bfloat16Inferer
from monai_dental.losses import DCeLRLoss
from monai_dental.networks import DCeLR
from monai_dental.networks.blocks.landmark_encoders import heatmap_estimates, sample_patches

TINY = {"backbone": "test_resnet", "hidden_size": 16, "mlp_dim": 16, "num_heads": 2}


def table_1(mf=False, hp=False, re=False, fe=False):
    return {"fused_levels": 4 if mf else 1, "heatmap": hp, "reference_layers": 4 * re, "finetune_layers": 4 * fe}


VARIANTS = [
    *((table_1(mf, hp), "l1", "l1") for mf in (False, True) for hp in (False, True)),
    *((table_1(re=True), loss, "l1") for loss in ("l1", "rle")),
    (table_1(True, True, re=True), "rle", "l1"),
    *((table_1(True, True, fe=True), "l1", loss) for loss in ("l1", "rle")),
    (table_1(True, True, True, True), "rle", "rle"),
    *(({"fused_levels": levels}, "rle", "rle") for levels in (1, 2, 3)),
    *(({"reference_layers": layers, "finetune_layers": layers}, "rle", "rle") for layers in (1, 5)),
    *((change, "rle", "laplace") for change in ({"dense_coarse": True}, {"patch_size": 3}, {"denoising": [1, 2]})),
    ({"dense_coarse": True, "patch_size": 5, "denoising": [1], "heatmap": False}, "l1", "laplace"),
    ({"dense_coarse": True, "patch_size": 5, "denoising": [1], "keep_fused": True, "frozen": ["conv1"]}, "l1", "rle"),
]


@pytest.mark.parametrize(("options", "reference", "finetune"), VARIANTS)
def test_each_variant_trains_all_its_parameters_at_any_size(options, reference, finetune):
    network, image = DCeLR(5, **TINY, **options), torch.randn(2, 1, 70, 50)
    truth = torch.rand(2, 5, 2) * 50
    truth[0, 1] = torch.nan
    for parameter in network.parameters():  # A layer that starts at zero passes nothing back until its first step.
        parameter.data += 0.01 * torch.randn_like(parameter)
    DCeLRLoss(reference, finetune)(network(image, truth), truth).backward()
    # Only patches read the pyramid's stride-4 map.
    idle = "pyramid.laterals.0" if "patch_size" not in options else "nothing"
    for name, parameter in network.named_parameters():
        assert not parameter.requires_grad or name.startswith(idle) or 0 < parameter.grad.abs().sum() < torch.inf, name
    assert network.eval()(image).shape == (2, 5, 5)


def test_the_paper_preset_runs_and_costs_what_the_paper_says():
    configs = find_bundle("ceph", "ceph_landmarks") / "configs"
    parser = ConfigParser()
    parser.read_config([configs / "train.json", configs / "paper.json"])
    parser.update({"pretrained": False, "device": "cpu"})
    network, loss = parser.get_parsed_content("network"), parser.get_parsed_content("loss")
    truth = torch.rand(1, 19, 2) * 1024
    with FlopCounterMode(display=False) as counter:
        outputs = network(torch.randn(1, 1, *parser["image_size"]), truth)
    counts = counter.get_flop_counts()["Global"]
    multiply_adds = sum(count for operation, count in counts.items() if "attention" not in str(operation)) / 2
    assert multiply_adds == pytest.approx(95e9, rel=0.1)
    loss(outputs, truth).backward()
    assert network.backbone.conv1.weight.grad.isfinite().all()


def test_denoising_queries_do_not_leak_the_truth_to_the_real_ones():
    network = DCeLR(3, **TINY, patch_size=3, denoising=[2]).eval()
    for parameter in network.finetune.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    image = torch.randn(2, 1, 64, 64)
    fine = network(image, torch.rand(2, 3, 2) * 64)["fine"]
    assert torch.allclose(fine[-1, :, 0, :, :2] * 64 - 0.5, network(image)[..., :2], atol=1e-4)
    assert not torch.allclose(fine[-1, :, 0], fine[-1, :, 1])


def test_the_coarse_point_ignores_a_distant_second_peak():
    logits = torch.full((1, 1, 10, 20), -30.0)
    logits[0, 0, 2, 3:5], logits[0, 0, 8, 17] = 5, 4.9
    assert heatmap_estimates(logits)[0, 0, :2].tolist() == pytest.approx([4 / 20, 2.5 / 10])


def test_a_patch_is_the_cells_around_the_point():
    features = torch.arange(48.0).view(1, 1, 6, 8)
    patch = sample_patches(features, torch.tensor([[[4.5 / 8, 2.5 / 6]]]), 3)
    assert torch.allclose(patch.flatten(), features[0, 0, 1:4, 3:6].flatten(), atol=1e-4)


def test_the_plain_loop_has_the_loss_of_the_one_that_is_given_the_truth():
    network, loss = DCeLR(5, **TINY, dense_coarse=True), DCeLRLoss()
    image, truth = torch.randn(2, 1, 64, 64), torch.rand(2, 5, 2) * 64
    assert network(image)["points"].shape == (2, 5, 5)
    assert loss(network(MetaTensor(image)), MetaTensor(truth)) == loss(network(image, truth), truth)
    with pytest.raises(ValueError, match="train"):
        loss(network.eval()(image), truth)


def test_the_tensor_at_the_edge_is_the_named_points():
    network, image = DCeLR(5, **TINY, dense_coarse=True).eval(), torch.randn(2, 1, 64, 64)
    assert torch.equal(network(image), network.stages(image)["points"])


def test_bfloat16_keeps_the_points_and_the_loss_in_float32():
    network = DCeLR(5, **TINY, dense_coarse=True, patch_size=3, keep_fused=True)
    image, truth = torch.randn(2, 1, 64, 64), torch.rand(2, 5, 2) * 64
    plain, short = (Bfloat16Inferer(enabled)(image, network, truth) for enabled in (False, True))
    assert (plain["dense"].dtype, short["dense"].dtype) == (torch.float32, torch.bfloat16)
    loss = DCeLRLoss()(short, truth)
    assert loss.dtype == short["fine"].dtype == short["points"].dtype == torch.float32
    loss.backward()
    assert all(each.grad.isfinite().all() for each in network.backbone.parameters())
