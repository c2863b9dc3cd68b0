"""Orthodontic imaging for MONAI: cephalometric landmarks, and numbered teeth.

>>> from monai_dental import CephModel, save
>>> result = CephModel().predict("xray.dcm")
>>> save(result, "results/xray")

Research software, not a medical device.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from monai_dental.errors import InputError, RefusedError

if TYPE_CHECKING:
    from monai_dental.anatomy.results import CephResult, TeethResult
    from monai_dental.bundle.evaluation import evaluate
    from monai_dental.bundle.models import CephModel, TeethModel
    from monai_dental.bundle.training import train
    from monai_dental.io.result_json import read_result
    from monai_dental.output.analyzing import analyze
    from monai_dental.output.saving import save

__version__ = "0.3.0"
__all__ = [
    "CephModel",
    "CephResult",
    "InputError",
    "RefusedError",
    "TeethModel",
    "TeethResult",
    "analyze",
    "evaluate",
    "read_result",
    "save",
    "train",
]

# PyTorch takes seconds to import, so each name is imported when it is first used.
_MODULES = {
    "CephModel": "bundle.models",
    "CephResult": "anatomy.results",
    "TeethModel": "bundle.models",
    "TeethResult": "anatomy.results",
    "analyze": "output.analyzing",
    "evaluate": "bundle.evaluation",
    "read_result": "io.result_json",
    "save": "output.saving",
    "train": "bundle.training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
