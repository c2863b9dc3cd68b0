import open_clip
import pytest
import torch
from monai.bundle import ConfigParser
from torch.nn import functional as F

from monai_dental.anatomy.teeth import DENTITION
from monai_dental.bundle.locate import find_bundle
from monai_dental.losses import TeethSEGLoss
from monai_dental.networks import OpenClipEncoder, TeethSEG, TimmEncoder
from monai_dental.networks.blocks.class_tokens import APKLayer, MaskedFusion
from monai_dental.networks.blocks.gating import Gating
from monai_dental.networks.blocks.teeth_logits import pack, unpack
from monai_dental.networks.blocks.upscalers import LinearUpscaler, NaiveUpscaler
from monai_dental.transforms import ArchTargetsd
from tests.generated import toy_bite

TINY_CLIP = {"image_size": 56, "patch_size": 14, "width": 32, "head_width": 16, "layers": 2}


def influence(function, tokens):
    """[i, j] is whether output token i depends on input token j."""
    return torch.autograd.functional.jacobian(function, tokens)[0, :, :, 0].abs().sum((1, 3)) > 0


@pytest.mark.parametrize("masked", [False, True])
def test_gating_matches_a_plain_loop(masked):
    gating, targets, sources = Gating(8, 2), torch.randn(1, 3, 8), torch.randn(1, 5, 8)
    sees = torch.tensor([[1, 0, 0, 1, 1], [0, 1, 0, 0, 0], [1, 1, 1, 1, 0]], dtype=torch.bool) | (not masked)
    expected = torch.zeros(3, 8)
    for row in range(3):
        for head in (slice(0, 4), slice(4, 8)):
            query, value = gating.w_q(targets[0, row])[head], gating.w_v(targets[0, row])[head]
            cosines = [F.cosine_similarity(query, gating.w_k(source)[head], 0) for source in sources[0, sees[row]]]
            expected[row, head] = sum(cosines) / len(cosines) * value
    assert torch.allclose(gating(targets, sources, sees if masked else None)[0], expected, atol=1e-6)


def test_the_naive_upscaler_is_a_permutation_within_each_token():
    x = torch.arange(2 * 8 * 3 * 5.0).view(2, 8, 3, 5)
    up = NaiveUpscaler()(x)
    assert up.shape == (2, 2, 6, 10)
    assert torch.equal(up.flatten().sort().values, x.flatten())
    for part, (row, column) in enumerate([(0, 0), (0, 1), (1, 0), (1, 1)]):
        assert torch.equal(up[:, :, row::2, column::2], x[:, 2 * part : 2 * part + 2])
    assert LinearUpscaler(8)(x).shape == (2, 8, 6, 10)


def test_in_fusion_class_tokens_see_the_image_but_not_each_other():
    fusion = MaskedFusion(8, 16, 2, num_layers=1)
    found = influence(lambda tokens: torch.cat(fusion(tokens[:, :18], tokens[:, 18:]), 1), torch.randn(1, 22, 8))
    expected = torch.ones(22, 22, dtype=torch.bool)
    expected[:18, :18] = torch.eye(18)
    assert torch.equal(found, expected)


@pytest.mark.parametrize("gating", [True, False])
def test_in_apk_a_tooth_sees_its_neighbours_and_contralateral(gating):
    found = influence(APKLayer(8, 2, gating), torch.randn(1, 18, 8))
    seen = {tooth: {other for other in range(1, 17) if found[tooth + 1, other + 1]} for tooth in range(1, 17)}
    assert (seen[1], seen[9], seen[4], seen[8], seen[16]) == (
        {1, 2, 9},
        {9, 10, 1},
        {3, 4, 5, 12},
        {7, 8, 16},
        {15, 16, 8},
    )
    assert found[2:, :2].all()
    assert not found[:2, 2:].any()


def test_patch_tokens_are_open_clips_own():
    encoder = OpenClipEncoder("ViT-L-14-336-quickgelu", vision_cfg=TINY_CLIP).eval()
    reference = open_clip.create_model("ViT-L-14-336-quickgelu", vision_cfg=TINY_CLIP).visual.eval()
    assert reference.load_state_dict(encoder.visual.state_dict(), strict=False).missing_keys == ["proj"]
    image = torch.randn(2, 3, 56, 56)
    theirs = reference.forward_intermediates(image, indices=1, normalize_intermediates=True)["image_intermediates"][0]
    assert torch.allclose(encoder(image)[0], theirs, atol=1e-5)


VARIANTS = [
    *(
        {"permutation": False},
        {"gating": False},
        {"msa_blocks": 0},
        {"apk": False},
        {"msa_blocks": 0, "apk": False},
        {},
    ),
    *(
        {"fusion_layers": 1},
        {"msa_blocks": 1, "naive_upscalers": 4, "hidden_size": 256},
        {"msa_blocks": 2, "naive_upscalers": 3},
    ),
    {"msa_blocks": 2, "naive_upscalers": 1, "skip_width": 8},
]


@pytest.mark.parametrize("options", VARIANTS)
def test_each_variant_trains_all_its_parameters(options):
    network = TeethSEG(
        TimmEncoder("test_resnet", [1, 2, 3]), **{"hidden_size": 64, "mlp_dim": 16, "num_heads": 2, **options}
    )
    image, targets = torch.randn(2, 3, 48, 40), torch.zeros(2, 3, 48, 40)
    targets[:, 0] = torch.randint(17, (48, 40))
    TeethSEGLoss(dice_weight=1)(network(image), targets).backward()
    assert [name for name, each in network.named_parameters() if each.grad is None] == []
    assert network.eval()(image).shape == (2, 23, 48, 40)


def test_a_timm_vit_is_an_encoder_too():
    network = TeethSEG(TimmEncoder("test_vit", [1], img_size=64), 32, 32, 2, 1, 1, 1)
    assert network.eval()(torch.randn(1, 3, 64, 64)).shape == (1, 23, 64, 64)


def test_the_paper_preset_runs_at_full_size_with_random_weights():
    configs = find_bundle("teeth") / "configs"
    parser = ConfigParser()
    parser.read_config([configs / "train.json", configs / "paper.json"])
    parser["pretrained"] = False
    network = parser.get_parsed_content("network_def").eval()
    assert (network.encoder.channels, network.encoder.visual.grid_size) == ([1024], (24, 24))
    with torch.no_grad():
        logits = network(torch.randn(1, 3, 336, 336))
    assert logits.shape == (1, 23, 336, 336)
    assert logits.isfinite().all()


def small(**options):
    return TeethSEG(TimmEncoder("test_resnet", [1, 2, 3]), 32, 32, 2, 1, 2, 1, **options).eval()


def test_five_views_only_add_channels_and_weights_load_either_way():
    plain, whole, images = small(), small(five_views=True), torch.rand(1, 3, 64, 64)
    plain.load_state_dict(whole.state_dict())
    assert torch.allclose(plain(images), whole(images)[:, :23], atol=1e-6)
    assert torch.allclose(TeethSEG.class_logits(plain(images)), TeethSEG.class_logits(whole(images)), atol=1e-6)
    whole.load_state_dict(small().state_dict())
    rows, bites = whole(images)[0, 23:, 0, 0].split(4)
    assert (rows.softmax(0)[2:].sum() < 0.2, bites.softmax(0)[2] > 0.6) == (True, True)


@pytest.mark.parametrize("options", [{}, {"five_views": True}, {"num_classes": 11}, {"num_classes": 24}])
def test_the_named_outputs_survive_the_one_tensor(options):
    network, images, classes = small(**options).train(), torch.rand(2, 3, 64, 64), options.get("num_classes", 17)
    named, output = network.named_logits(images), network(images)
    back = unpack(output, classes)
    assert (back.teeth.shape[1], back.rows is None) == (classes - 1, "five_views" not in options)
    assert torch.equal(pack(back, [32, 32]), output)
    assert torch.allclose(back.contact, named.contact)
    targets = torch.stack([torch.randint(count, (2, 64, 64)) for count in (classes, 2, 2, 5, 3)], dim=1)
    assert torch.allclose(TeethSEGLoss()(named, targets), TeethSEGLoss(num_classes=classes)(output, targets))


@pytest.mark.parametrize("classes", [2, 11, 17, 24, 33])
def test_classes_only_gives_a_probability_for_each_class(classes):
    output = small(num_classes=classes, classes_only=True)(torch.rand(1, 3, 64, 64))
    assert output.shape == (1, classes, 64, 64)
    assert torch.allclose(output.exp().sum(1), torch.ones(1), atol=1e-5)


def test_a_tensor_of_another_network_is_not_unpacked():
    with pytest.raises(ValueError, match="23 channels"):
        unpack(torch.zeros(1, 23, 4, 4), num_classes=11)


def test_among_52_teeth_one_also_sees_its_opponents_and_its_predecessor():
    sees = small(five_views=True).dentition.apk.sees[list(DENTITION).index(15)]
    assert {fdi for fdi, seen in zip(DENTITION, sees, strict=True) if seen} == {
        14,
        15,
        16,
        25,
        44,
        45,
        46,
        54,
        55,
        65,
        84,
        85,
    }


def test_the_rows_of_a_bite_are_learned():
    torch.manual_seed(0)
    mask = torch.tensor(toy_bite(deciduous=[4, 5]))[None, :96:2, 22:278:2]
    targets, image = ArchTargetsd(five_views=True)({"label": mask})["label"][None], (mask / 50).expand(2, 3, -1, -1)
    network = small(five_views=True).train()
    optimizer = torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(40):
        optimizer.zero_grad()
        TeethSEGLoss()(network(image), targets.expand(2, -1, -1, -1)).backward()
        optimizer.step()
    logits, rows = network(image)[0], targets[0, 3, ::2, ::2]
    assert (logits[23:27].argmax(0) + 1 == rows)[rows > 0].float().mean() > 0.85
    assert logits[27:, 0, 0].argmax() == 0
