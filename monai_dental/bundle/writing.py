"""Writing a trained bundle: its configs and card first, and its version and figures once it has weights."""

import math
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from monai.bundle import ConfigParser

from monai_dental.anatomy.results import NOTICE
from monai_dental.bundle.locate import bundle_of, read_config, write_config
from monai_dental.bundle.migration import migrate_bundle
from monai_dental.bundle.provenance import add_training_images, image_key, training_images
from monai_dental.io.files import file_digest, find_files, replacing

#: The settings that define a model, which its training and inference configs must agree on.
SHARED_SETTINGS = ("landmarks", "image_size", "working_size", "network_def", "normalize")


def network_config(root: Path) -> dict[str, Any]:
    """What ``monai.bundle.load`` needs of a bundle's inference config. It looks for that under the name ``infer``."""
    inference = read_config(root, "inference")
    return {
        key: inference[key]
        for key in ("landmarks", "image_size", "download_weights", "network_def")
        if key in inference
    }


def create_bundle(source: Path, root: Path, training: Mapping[str, Any], initial_weights: str | Path | None) -> None:
    """All of a bundle but its weights, from another's configs and its own training config."""
    shared = {key: training[key] for key in SHARED_SETTINGS if key in training}
    shared["inferer"] = _inferer(source, training)
    parent = bundle_of(initial_weights) if initial_weights else None
    metadata, card = _metadata(source, root, shared, parent), _card(source, root, parent)
    seen = training_images(parent) if parent else set()

    (root / "runs").mkdir(parents=True, exist_ok=True)
    if not root.samefile(source):
        for path in (*find_files(source / "configs", bool), source / "LICENSE"):
            with replacing(root / path.relative_to(source)) as temporary:
                shutil.copyfile(path, temporary)
    write_config(root, "train", training)
    write_config(root, "inference", read_config(source, "inference") | shared)
    write_config(root, "infer", network_config(root))
    write_config(root, "metadata", metadata)
    migrate_bundle(root)  # The overlays of a source that is read-only.
    with replacing(root / "docs" / "README.md") as temporary:
        temporary.write_text(card, encoding="utf-8")
    add_training_images(root, seen, afresh=True)


def _inferer(source: Path, training: Mapping[str, Any]) -> dict[str, Any]:
    """The one that validates, with the arguments that only inference needs, such as the search for a film's turn."""
    inferer, before = read_config(source, "inference")["inferer"], read_config(source, "train")["validate"]["inferer"]
    own, validating = inferer.keys() - before.keys(), training["validate"]["inferer"]
    same_class = validating["_target_"] == inferer["_target_"]
    return {key: value for key, value in inferer.items() if key in own and same_class} | validating


def _metadata(source: Path, root: Path, settings: Mapping[str, Any], parent: Path | None) -> dict[str, Any]:
    """The source bundle's metadata, less what no longer holds."""
    metadata = read_config(source, "metadata")
    formats = metadata["network_data_format"]
    formats["inputs"]["image"]["spatial_shape"] = settings["image_size"][::-1]
    if settings["normalize"] != read_config(source, "inference")["normalize"]:
        formats["inputs"]["image"]["normalization"] = settings["normalize"]
    output = formats["outputs"]["pred"]
    if "landmarks" in settings:
        output |= {"num_channels": len(settings["landmarks"]), "channel_def": dict(enumerate(settings["landmarks"]))}
    else:
        channels = 30 if settings["network_def"].get("five_views") else 23
        output |= {"num_channels": channels, "spatial_shape": settings["image_size"][::-1]}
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


def validate_at_the_end(parser: ConfigParser) -> None:
    """On every rank. A landmark model has just been validated, to calibrate its radii."""
    if "landmarks" not in parser:
        parser.get_parsed_content("validate#evaluator").run(parser.get_parsed_content("epochs"))


def record_training(root: Path, parser: ConfigParser) -> None:
    """Give a bundle the version, figures and list of images of the run whose weights it now holds."""
    evaluator = parser.get_parsed_content("validate#evaluator")
    metadata = read_config(root, "metadata")
    version = f"{metadata['version'].split('+')[0]}+{file_digest(root / 'models' / 'model.pt')[:10]}"
    metadata |= {"version": version, "changelog": {version: "Trained by the user."}, "eval_metrics": figures(evaluator)}
    write_config(root, "metadata", metadata)
    add_training_images(root, map(image_key, parser.get_parsed_content("split")["training"]))


def figures(evaluator: Any) -> dict[str, float]:
    return {name: round(value, 4) for name, value in evaluator.state.metrics.items() if math.isfinite(value)}
