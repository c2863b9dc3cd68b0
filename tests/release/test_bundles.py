"""The released configs under MONAI's own runner, and the bundles that the release trained."""

import shutil
from pathlib import Path

import pytest
from monai.bundle import ConfigParser, run

from monai_dental import CephModel, TeethModel, train
from tests.release.values import SHIPPED, keys, promised, read_json

pytestmark = [
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
    pytest.mark.parametrize("task", ["ceph", "teeth"]),
]

NAMES = {"ceph": "ceph_landmarks", "teeth": "teeth_segmentation"}
IMAGES = {"ceph": "inputs/film.jpg", "teeth": "inputs/arch.jpg"}
TINY_PAPER = {
    "ceph": {"network_def#backbone": "test_resnet", "network_def#reference_layers": 1},
    "teeth": {
        "network_def#encoder#vision_cfg": {
            "image_size": 64,
            "patch_size": 16,
            "width": 16,
            "head_width": 8,
            "layers": 1,
        },
        "network_def#encoder#text_cfg": {"width": 8, "heads": 1, "layers": 1},
        "network_def#msa_blocks": 1,
    },
}


def predicted(task, bundle):
    model = (CephModel if task == "ceph" else TeethModel)(bundle, "cpu", int8=False)
    return model.predict(f"inputs/{task}/00.png", force=True)


def outline(result):
    """What stays the same, within a little, when a few steps of training draw other augmentations."""
    if hasattr(result, "landmarks"):
        return {each.id: [each.x, each.y] for each in result.landmarks}
    return {"share of teeth in %": 100 * (result.mask > 0).mean(), "jaw": result.jaw}


@pytest.fixture
def stock(task, shipped):
    """Run the released configs, beside the shipped weights."""
    root = Path("released", NAMES[task])
    shutil.copytree(shipped[task].root / "models", root / "models")

    def run_configs(*names, **settings):
        files = [str(root / "configs" / f"{name}.json") for name in names]
        settings = {"bundle_root": str(root), "output_dir": "out", "device": "cpu", "int8": False} | settings
        run(config_file=files, meta_file=str(root / "configs" / "metadata.json"), logging_file=False, **settings)
        return root

    return run_configs


def test_the_released_ids_are_in_todays_configs(task, shipped):
    def config(root, name):
        base = {"fast": "inference", "inference": "inference", "metadata": "metadata"}.get(name, "train")
        parser = ConfigParser(read_json(root / "configs" / f"{base}.json"))
        parser.update(read_json(root / "configs" / f"{name}.json"))
        return parser

    released = Path("released", NAMES[task])
    for path in (released / "configs").glob("*.json"):
        content, today = read_json(path), config(shipped[task].root, path.stem)
        inner = [f"{key}#{each}" for key in ("train", "validate", "network_def") for each in content.get(key, ())]
        assert [id_ for id_ in (*content, *inner) if id_ not in today] == [], path.name


def test_stock_inference(task, stock, pinned):
    options = {"spacing": 0.6, "sex": "male", "norms": "inputs/norms.csv"} if task == "ceph" else {"jaw": "lower"}
    root = stock("inference", "fast", dataset_dir=IMAGES[task], force=True, formats=["json"], **options)
    files = sorted(Path("out").glob("[!.]*"))
    model = (CephModel if task == "ceph" else TeethModel)(root, "cpu", fast=True, int8=False)
    results = {"stock": read_json(files[0]), "ours": model.predict(IMAGES[task])}
    found = {"files": keys(path.name for path in files)} | {key: promised(each) for key, each in results.items()}
    pinned(found, **({"slacks": SHIPPED} if task == "teeth" else {}))


def test_stock_evaluation(task, stock, pinned):
    name, label = ("film.jpg", "film.json") if task == "ceph" else ("arch.jpg", "arch.mask.png")
    Path("list.json").write_text(f'{{"test": [{{"image": "inputs/{name}", "label": "results/{label}"}}]}}')
    stock("train", "evaluate", dataset_dir="list.json", **{"validate#inferer#views": 1})
    figures = dict(line.split(",") for line in Path("out/metrics.csv").read_text().split())
    pinned({name: float(value) for name, value in figures.items()}, slack=0.05 if task == "teeth" else 0.01)


@pytest.mark.parametrize("overlay", ["multi_gpu", "paper"])
def test_stock_training(task, overlay, stock, shipped, pinned):
    settings = {"epochs": 1, "image_size": [64, 64], "pretrained": False, "quiet": True, "validate#inferer#views": 1}
    if overlay == "paper":
        settings |= TINY_PAPER[task] | {f"network_def#{key}": 16 for key in ("hidden_size", "mlp_dim")}
        settings |= {"network_def#num_heads": 2}
    else:
        settings |= {"initial_weights": str(shipped[task].root / "models" / "model.pt")}
    stock("train", "fine_tune", overlay, dataset_dir=f"inputs/{task}", ckpt_dir="out", **settings)
    pinned({"files": keys(sorted(path.name for path in Path("out").glob("*.pt")))})


def test_a_tuned_bundle_predicts(task, pinned):
    result = predicted(task, f"bundles/{task}")
    pinned(promised(result) | {"model": result.model})


def test_a_tuned_bundle_is_tuned_again(task, pinned):
    figures = train(
        task=task,
        data=f"inputs/{task}",
        output="again",
        preset=None,
        bundle=f"bundles/{task}",
        fine_tune=True,
        resume=False,
        device="cpu",
        settings={"epochs": 1, "learning_rate": 1e-5},
    )
    pinned({"figures": keys(figures), "result": outline(predicted(task, "again"))}, slack=1)


def test_a_released_run_is_resumed(task, pinned):
    before = predicted(task, f"bundles/{task}")
    shutil.rmtree(f"bundles/{task}/models")
    figures = train(task, Path("inputs", task), Path("bundles", task), resume=True, device="cpu")
    after = outline(predicted(task, f"bundles/{task}"))
    pinned({"figures": keys(figures), "before": outline(before), "after": after}, slack=0.5)
