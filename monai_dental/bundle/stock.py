"""The last step of ``train.json`` under MONAI's own runner."""

from pathlib import Path
from traceback import walk_stack
from typing import Any

from monai.bundle import ConfigWorkflow

from monai_dental import ranks
from monai_dental.bundle.locate import read_config
from monai_dental.bundle.writing import create_bundle, record_training, validate_at_the_end

#: The step as a config has it.
FINISH = "$finish_bundle()"
_OF_ONE_RUN = ("bundle_root", "dataset_dir", "device", "resume", "initial_weights")


def finish_bundle(workflow: ConfigWorkflow | None = None) -> None:
    """After training, make ``bundle_root`` a whole bundle, with a version that identifies its weights.

    Args:
        workflow: by default, the one whose config calls this.
    """
    running: Any = workflow or _calling_workflow()
    parser, source = running.parser, Path(running.config_root_path).resolve().parent
    root, weights = (Path(parser.get_parsed_content(key)).resolve() for key in ("bundle_root", "ckpt_dir"))
    validate_at_the_end(parser)
    if ranks.rank() == 0 and weights == root / "models":
        usual = {key: value for key, value in read_config(source, "train").items() if key in _OF_ONE_RUN}
        training = {key: value for key, value in parser.config.items() if key != parser.meta_key} | usual
        create_bundle(source, root, training, parser.get_parsed_content("initial_weights"))
        record_training(root, parser)


def _calling_workflow() -> ConfigWorkflow:
    """A config can pass on only the objects that it builds: not its own text with the overrides, nor its folder."""
    callers = (frame.f_locals.get("self") for frame, _ in walk_stack(None))
    return next(each for each in callers if isinstance(each, ConfigWorkflow))
