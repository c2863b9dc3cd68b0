"""Saving the results of a stock bundle run."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ignite.engine import Engine, Events

from monai_dental.analysis.norms import parse_sex
from monai_dental.anatomy.facts import Facts, Source
from monai_dental.errors import RefusedError
from monai_dental.output.filing import draft_for, file_result
from monai_dental.output.presenting import Presentation
from monai_dental.records.identity import Header, Identity
from monai_dental.records.records import Records

logger = logging.getLogger(__name__)


class ResultSaver:
    """Postprocess each prediction, analyse it and save it under the sample's ``output`` stem, or log its refusal.

    The sample may give ``sex``, and the path of a ``norms`` table.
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
            return
        picture, sample = result.picture, state.batch
        header = Header.of(picture) if picture else Header(Identity(), result.image, Facts())
        given = [Facts(sex=parse_sex(sample.get("sex"))).by(Source.OPTION)]
        places = result.image_path, Path(sample["output"])
        draft = draft_for(
            header, picture, result.task, *places, Records(), given, lambda _: result, sample.get("norms")
        )
        for note in file_result(draft, self.formats, Presentation()).notes:
            logger.warning("%s", note)
