"""Saving the results of a stock bundle run."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ignite.engine import Engine, Events

from monai_dental.errors import RefusedError
from monai_dental.results.filing import file_result

logger = logging.getLogger(__name__)


class ResultSaver:
    """Postprocess each prediction and save it under the sample's ``output`` stem, or log why it was refused.

    The evaluator must not decollate, since the sample holds its picture and options, and the result is no tensor.

    Args:
        postprocessing: sets a sample's ``result``, as ``CephResultd`` and ``TeethResultd`` do.
        formats: as for ``save``.

    Example:
        >>> from monai_dental import TeethModel
        >>> from monai_dental.postprocessing import TeethResultd
        >>> handlers = [ResultSaver(TeethResultd(TeethModel().root, 0.5, 2), ["json", "mask"])]
    """

    def __init__(self, postprocessing: Callable[[Any], Any], formats: Sequence[str]) -> None:
        self.postprocessing = postprocessing
        self.formats = formats

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.ITERATION_COMPLETED, self)

    def __call__(self, engine: Engine) -> None:
        state: Any = engine.state
        result = self.postprocessing({**state.batch, "pred": state.output["pred"]})["result"]
        if isinstance(result, RefusedError):
            logger.warning("%s", result)
        else:
            source, stem = result.image_path, Path(state.batch["output"])
            for note in file_result(result, [source], stem, self.formats, state.batch.get("norms")).notes:
                logger.warning("%s", note)
