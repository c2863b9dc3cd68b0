"""``paper_small`` costs less than ``paper``, but has none of our changes to the papers' networks."""

import pytest
import torch
from monai.bundle import ConfigParser

from monai_dental import InputError, train
from monai_dental.bundle.locate import find_bundle


def small(task, bundle=None):
    parser = ConfigParser()
    parser.read_config(
        [find_bundle(task, bundle) / f"configs/{name}.json" for name in ("train", "paper", "paper_small")]
    )
    parser.update({"pretrained": False, "device": "cpu"})
    network, loss, optimizer = (parser.get_parsed_content(name) for name in ("network", "loss", "optimizer"))
    trained = [each for group in optimizer.param_groups for each in group["params"]]
    assert set(trained) == {*network.parameters(), *loss.parameters()}
    return network, loss


@pytest.mark.parametrize("bundle", ["ceph_landmarks", "ceph_tracing"])
def test_landmarks_are_regressed_from_the_fused_map_with_a_flow(bundle):
    network, loss = small("ceph", bundle)
    stages = network(torch.rand(2, 1, 64, 64))
    assert set(stages) == {"points", "size", "offsets", "coarse", "fine", "heatmap"}
    assert (stages["fine"].shape[:3], stages["heatmap"].shape[1], network.pyramid) == ((4, 2, 1), 1, None)
    assert None not in (loss.reference.flow, loss.finetune.flow)


def test_teeth_come_from_a_vits_tokens_alone():
    network, _ = small("teeth")
    with torch.no_grad():
        assert [each.shape[2:] for each in network.encoder(torch.rand(1, 3, 336, 336))] == [(24, 24)]
    assert {block.skip for block in network.msa} == {None}
    trained = {name.split(".")[3] for name, each in network.encoder.named_parameters() if each.requires_grad}
    assert trained == set("45678")


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"preset": "big"}, "default, paper, paper_small"), ({"preset": "paper_small", "fine_tune": True}, "changes the")],
)
def test_a_preset_that_cannot_be_used_is_named(options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        train("ceph", tmp_path, tmp_path / "new", **options)
    assert list(tmp_path.iterdir()) == []
