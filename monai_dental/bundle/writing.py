"""Writing a trained bundle: its configs and card first, and its version and figures once it has weights."""

import inspect
import math
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from monai.bundle import ConfigWorkflow

from monai_dental import ranks
from monai_dental.anatomy.results import NOTICE
from monai_dental.bundle.locate import bundle_of, read_config, write_config
from monai_dental.bundle.provenance import add_training_images, image_key, training_images
from monai_dental.io.files import file_digest, replacing
from monai_dental.tasks import get_task

#: The settings that define a model, which its training and inference configs must agree on.
SHARED_SETTINGS = ("landmarks", "image_size", "working_size", "network_def", "normalize")
#: Set for a run whose bundle ``create_bundle`` has already made.
CREATED = "bundle_is_created"
_OF_ONE_RUN = ("bundle_root", "dataset_dir", "device", "resume", "initial_weights")


def create_bundle(source: Path, root: Path, training: Mapping[str, Any], initial_weights: str | Path | None) -> None:
    """All of a bundle but its weights, from another's configs and its own training config."""
    shared = {key: training[key] for key in SHARED_SETTINGS if key in training}
    parent = bundle_of(initial_weights) if initial_weights else None
    metadata, card = _metadata(source, root, shared, parent), _card(source, root, parent)
    seen = training_images(parent) if parent else set()

    (root / "runs").mkdir(parents=True, exist_ok=True)
    if not root.samefile(source):
        shutil.copytree(source / "configs", root / "configs", dirs_exist_ok=True, copy_function=shutil.copyfile)
        shutil.copyfile(source / "LICENSE", root / "LICENSE")
    write_config(root, "train", training)
    write_config(root, "inference", read_config(source, "inference") | shared)
    write_config(root, "metadata", metadata)
    with replacing(root / "docs" / "README.md") as temporary:
        temporary.write_text(card, encoding="utf-8")
    add_training_images(root, seen, afresh=True)


def _metadata(source: Path, root: Path, settings: Mapping[str, Any], parent: Path | None) -> dict[str, Any]:
    """The source bundle's metadata, less what no longer holds."""
    metadata = read_config(source, "metadata")
    formats = metadata["network_data_format"]
    formats["inputs"]["image"]["spatial_shape"] = settings["image_size"][::-1]
    if settings["normalize"] != read_config(source, "inference")["normalize"]:
        formats["inputs"]["image"]["normalization"] = settings["normalize"]
    output = formats["outputs"]["pred"]
    output |= get_task(metadata["monai_dental_task"]).output_format(settings)
    output["channel_def"] = dict(list(output["channel_def"].items())[: output["num_channels"]])
    data_source = "The user's data."
    if parent:
        its = read_config(parent, "metadata")
        data_source += f" It began as {its['name']} {its['version']}, whose data was: {its['data_source']}"
    metadata.pop("eval_metrics_before", None)
    version = f"{metadata['version'].split('+')[0]}+untrained"
    return metadata | {"name": root.name, "version": version, "data_source": data_source, "eval_metrics": {}}


def _card(source: Path, root: Path, parent: Path | None) -> str:
    origin = f"Trained from the configs of `{source.name}`. `configs/metadata.json` has its validation figures."
    paragraphs = [
        f"# {root.name}",
        origin,
        f"{NOTICE} The weights are for research use.",
        "## Data",
        "The user's data.",
    ]
    if parent and (card := parent / "docs" / "README.md").is_file():
        credits = re.search(r"^## Data\n(.*?)(?=^## |\Z)", card.read_text("utf-8"), re.DOTALL | re.MULTILINE)
        paragraphs.append(f"It began as `{parent.name}`, whose credits and terms hold for it too:")
        paragraphs.append(credits[1].strip() if credits else read_config(parent, "metadata")["data_source"])
    return "\n\n".join(paragraphs) + "\n"


def finish_bundle(workflow: ConfigWorkflow | None = None) -> None:
    """After training, make ``bundle_root`` a whole bundle, with a version that identifies its weights.

    Args:
        workflow: by default, the one whose config calls this. A config has no way to name its own workflow.
    """
    callers = (frame.frame.f_locals.get("self") for frame in inspect.stack(0))
    running: Any = workflow or next(each for each in callers if isinstance(each, ConfigWorkflow))
    parser, source = running.parser, Path(running.config_root_path).resolve().parent
    root, weights = (Path(parser.get_parsed_content(key)).resolve() for key in ("bundle_root", "ckpt_dir"))
    evaluator = parser.get_parsed_content("validate#evaluator")
    if not get_task(read_config(source, "metadata")["monai_dental_task"]).validates_last:
        evaluator.run(parser.get_parsed_content("epochs"))
    if ranks.rank() or weights != root / "models":
        return
    if not parser.get(CREATED):
        usual = {key: value for key, value in read_config(source, "train").items() if key in _OF_ONE_RUN}
        training = {key: value for key, value in parser.config.items() if key != parser.meta_key} | usual
        create_bundle(source, root, training, parser.get_parsed_content("initial_weights"))
    metadata = read_config(root, "metadata")
    version = f"{metadata['version'].split('+')[0]}+{file_digest(weights / 'model.pt')[:10]}"
    metadata |= {"version": version, "changelog": {version: "Trained by the user."}, "eval_metrics": figures(evaluator)}
    write_config(root, "metadata", metadata)
    add_training_images(root, map(image_key, parser.get_parsed_content("split")["training"]))


def figures(evaluator: Any) -> dict[str, float]:
    return {name: round(value, 4) for name, value in evaluator.state.metrics.items() if math.isfinite(value)}
