"""The released networks, losses, metrics, inferers, postprocessing and handlers, in a user's own program."""

import zlib
from pathlib import Path

import numpy as np
import pytest
import torch
from monai.bundle import ConfigParser
from monai.data import DataLoader
from monai.engines import PrepareBatchExtraInput, SupervisedEvaluator, SupervisedTrainer
from monai.transforms import Compose

from monai_dental import RefusedError, data, handlers, inferers, losses, metrics, networks, postprocessing, transforms
from tests.release.values import keys, plain, promised, read_json

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

IDS = ["S", "N", "Me", "Go"]
SMALL = {"backbone": "test_resnet", "hidden_size": 16, "mlp_dim": 32, "num_heads": 2, "reference_layers": 1}


def noise(*shape, seed=0):
    return torch.tensor(np.random.RandomState(seed).uniform(-1, 1, shape), dtype=torch.float32)


def filled(module):
    """With weights that follow from their names, under which users have stored theirs."""
    with torch.no_grad():
        for name, each in module.named_parameters():
            values = noise(*each.shape, seed=zlib.crc32(name.encode()))
            scales = each.ndim == 1 and name.endswith("weight")
            each.copy_(1 + values / 10 if scales else values / (each[0].numel() ** 0.5 if each.ndim > 1 else 10))
    return module.eval()


def tuned(task):
    config = ConfigParser(read_json(Path("bundles", task, "configs", "inference.json")))
    network = config.get_parsed_content("network_def")
    network.load_state_dict(torch.load(f"bundles/{task}/models/model.pt", weights_only=True))
    return network.eval()


def samples(task):
    if task == "ceph":
        load = [transforms.LoadDentalImaged(1), transforms.Shrinkd(100, "label")]
        return [Compose(load)(case) for case in data.landmark_cases("inputs/ceph", IDS, spacing=1.5)[:3]]
    load = [transforms.LoadDentalImaged(3), transforms.LoadToothMaskd(), transforms.Shrinkd(200, mask_keys="label")]
    return [Compose(load)(case) for case in data.tooth_cases("inputs/teeth")[:2]]


def inferer(task):
    common = {"normalize": transforms.Standardize(), "views": 2, "int8": False}
    if task == "ceph":
        return inferers.LandmarkInferer(image_size=(64, 64), zoom=1.3, search_above=None, **common)
    return inferers.ArchInferer(image_size=(96, 96), zoom=1.2, **common)


def result_maker(task, strict=False):
    if task == "ceph":
        return postprocessing.CephResultd(
            bundle_root="bundles/ceph", landmarks=IDS, refuse_above=-1 if strict else 99, doubtful_above_mm=4
        )
    return postprocessing.TeethResultd(bundle_root="bundles/teeth", refuse_below=0, fewest_teeth=99 * strict)


@pytest.mark.parametrize("kind", ["paper", "dense"])
def test_the_landmark_network_and_its_loss(kind, pinned):
    if kind == "paper":
        own = {"in_channels": 1, "pretrained": False, "fused_levels": 3, "heatmap": True}
        loss = losses.DCeLRLoss(reference="rle", finetune="l1", heatmap_sigma=1.0)
    else:
        own = {"dense_coarse": True, "patch_size": 3, "denoising": [2], "pyramid_channels": 8, "drop_path": 0.0}
        loss = losses.DCeLRLoss("laplace", "laplace")
    network, loss = filled(networks.DCeLR(num_landmarks=4, finetune_layers=2, **SMALL, **own)), filled(loss)
    images, truth = noise(2, 1, 64, 96), 32 + 20 * noise(2, 4, 2, seed=1)
    truth[0, 1] = torch.nan
    found = {"points": network(images), "weights": keys(network.state_dict())}
    for training in (False, True):
        torch.manual_seed(0)
        outputs = network.train(training)(images, truth)
        found[f"training {training}"] = {"outputs": outputs, "loss": loss(outputs, truth)}
    found["training True"]["loss"].backward()
    assert all(each.grad.isfinite().all() for each in network.backbone.parameters())
    pinned(found, slack=0.01)


@pytest.mark.parametrize("kind", ["timm", "clip"])
def test_the_teeth_network_and_its_loss(kind, pinned):
    if kind == "timm":
        encoder = networks.TimmEncoder(name="test_resnet", out_indices=(1, 2, 3), pretrained=False, in_chans=3)
        own = {"skip_width": 8, "permutation": True, "gating": True, "apk": True}
    else:
        towers = {"vision_cfg": {"image_size": 64, "patch_size": 16, "width": 16, "head_width": 8, "layers": 1}}
        towers["text_cfg"] = {"width": 8, "heads": 1, "layers": 1}
        encoder = networks.OpenClipEncoder(name="ViT-B-16", pretrained=None, image_size=64, **towers)
        own = {"permutation": False, "gating": False, "apk": False}
    sizes = {"hidden_size": 32, "mlp_dim": 32, "num_heads": 2, "fusion_layers": 1, "msa_blocks": 1}
    network = filled(networks.TeethSEG(encoder=encoder, naive_upscalers=1, **sizes, **own))
    loss = losses.TeethSEGLoss(foreground_weight=2, dice_weight=1, contact_weight=2, view_weight=1)
    crop = Compose([transforms.Warpd([transforms.Resize((64, 64))], mask_keys="label"), transforms.ArchTargetsd()])
    images, targets = noise(2, 3, 64, 64), torch.stack([crop(each)["label"] for each in samples("teeth")])
    found = {"maps": encoder(images), "channels": encoder.channels, "weights": keys(network.state_dict())}
    for training in (False, True):
        logits = network.train(training)(images)
        found[f"training {training}"] = {"logits": logits, "loss": loss(logits, targets)}
    pinned(found)


def test_the_likelihood_and_the_metrics(pinned):
    estimates, truth = noise(2, 3, 4).abs() + 0.1, noise(2, 3, 2, seed=1)
    found = {"likelihood": [filled(losses.RLELoss(flow=flow))(estimates, truth) for flow in (True, False)]}
    for within in (None, 2.0):
        metric = metrics.RadialErrorMetric(within_mm=within)
        errors = metric(estimates[..., :2], truth, spacing=torch.tensor([[1, 2.0], [3, 3]]))
        found[f"within {within}"] = [errors, metric.aggregate()]
    metric, (first, second) = metrics.ToothIoUMetric(), (each["label"][None] for each in samples("teeth"))
    pinned(found | {"iou": [metric(first.roll(2, -1), second), metric.aggregate()]})


@pytest.mark.parametrize("task", ["ceph", "teeth"])
def test_an_inferer_and_its_postprocessing(task, pinned):
    sample = samples(task)[0]
    prediction = inferer(task)(sample["image"][None], tuned(task))
    if task == "ceph":
        names, options = "points sigma radius95 doubt corrections", {"sex": "male", "norms": "inputs/norms.csv"}
    else:
        names = "positions view confidence jaw jaw_confidence arch_confidence quarter_turns entropy"
        options = {"jaw": "lower", "mirrored": True}
    found = {name: getattr(prediction, name) for name in names.split()}
    if task == "teeth":
        found["mask"] = [prediction.fdi_mask(), prediction.fdi_mask(before=sample["view"], jaw="lower")]
    sample |= {"pred": prediction}
    assert isinstance(result_maker(task, strict=True)(sample)["result"], RefusedError)
    assert result_maker(task, strict=True)(sample | {"force": True})["result"].refusal
    pinned(found | {"result": promised(result_maker(task)(sample | options)["result"])}, slack=0.01)


def evaluator(task, network, **options):
    cases = [each | {"output": f"out/{index}"} for index, each in enumerate(samples(task))]
    loader = DataLoader(cases, collate_fn=data.collate_one)
    return SupervisedEvaluator("cpu", loader, network, inferer=inferer(task), decollate=False, **options)


@pytest.mark.parametrize("task", ["ceph", "teeth"])
def test_the_handlers_of_an_evaluator(task, pinned):
    scores = {"error": handlers.RadialError(), "near": handlers.RadialError(within_mm=3)}
    saver = handlers.ResultSaver(postprocessing=result_maker(task), formats=["json"])
    scores = scores if task == "ceph" else {"iou": handlers.ToothIoU()}
    engine = evaluator(task, tuned(task), key_val_metric=scores, val_handlers=[saver])
    engine.run()
    saved = {path.name: promised(read_json(path)) for path in Path("out").glob("[0-9].json")}
    pinned({"metrics": engine.state.metrics, "saved": dict(sorted(saved.items()))}, slack=0.01)


def test_the_handlers_of_a_trainer(pinned):
    def trained(epochs, resume):
        network = filled(networks.DCeLR(4, finetune_layers=1, dense_coarse=True, anchored=[3], **SMALL))
        optimizer, tone = torch.optim.SGD(network.parameters(), 0.1), Compose([transforms.RandToned(prob=1)])
        crop = transforms.Warpd([transforms.Resize((64, 64))], "label")
        batch = {key: torch.stack([crop(each)[key] for each in samples("ceph")]).float() for key in ("image", "label")}
        trainer = SupervisedTrainer(
            *("cpu", epochs, [batch], network, optimizer, losses.DCeLRLoss("laplace", "laplace")),
            prepare_batch=PrepareBatchExtraInput("label"),
            decollate=False,
            train_handlers=[
                handlers.ResumableCheckpoint(path="run.pt", state={"network": network}, resume=resume, interval=1),
                handlers.AnchorFitter(network=network, cases=data.landmark_cases("inputs/ceph", IDS), landmarks=IDS),
                handlers.EpochSeeder(transform=tone, seed=5),
                handlers.GradientClipper(max_norm=0.01),
                handlers.BufferSync(network=network),
                handlers.RadiusCalibrator(evaluator=evaluator("ceph", network), network=network),
                handlers.WeightsSaver(path="weights.pt", network=network),
            ],
        )
        trainer.run()
        weights = torch.load("weights.pt", weights_only=True)
        return {
            "loss": trainer.state.output["loss"],
            "gradient": 100 * torch.nn.utils.clip_grad_norm_(network.parameters(), 99),
            "seeded": plain(tone({"image": batch["image"][0]})),
            "type": str(weights["dense_head.weight"].dtype),
            # radius_scale is free to change, since the release let an anchored landmark inflate it.
            "weights": {name: weights[name] for name in ("radius_scale", "anchors.weights", "dense_head.weight")},
        }

    pinned({"first": trained(1, resume=False), "resumed": trained(2, resume=True)}, slack=0.02)
