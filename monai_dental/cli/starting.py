"""Starting a command sooner, in a process that is ours alone."""

import gc
import sys
from argparse import Namespace
from importlib import import_module

from monai_dental.io.files import shipped

#: MONAI imports each of these if it is installed. The shipped bundles use none of them for inference.
_UNUSED = (
    *("clearml", "cv2", "gdown", "h5py", "ignite", "itk", "lmdb", "mlflow", "pandas", "skimage", "sklearn"),
    *("bs4", "matplotlib.pyplot", "scipy.signal"),
    *("tensorboard", "tensorboardX", "transformers", "zarr"),
)


def start(arguments: Namespace) -> None:
    """For a command that only predicts, import MONAI without the packages that it would pull in for nothing.

    They are hidden only meanwhile. Somebody's own bundle may need them in MONAI, so then nothing is hidden.
    """
    if arguments.command not in ("ceph", "teeth", "case", "compare"):
        return
    bundle = arguments.bundle
    ours = bundle is None or (not bundle.exists() and (shipped("bundles") / bundle).is_dir())
    hidden = [name for name in _UNUSED if ours and name not in sys.modules]
    gc.disable()  # Imports make a million objects that all live on, and it would walk through them again and again.
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import_module("monai_dental.bundle.models")
        import_module("monai_dental.cli.batch")
    finally:
        for name in hidden:
            del sys.modules[name]
        gc.freeze()
        gc.enable()
