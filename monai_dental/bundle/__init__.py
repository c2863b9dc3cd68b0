"""Loading, running, training and scoring bundles."""

from monai_dental.bundle.stock import finish_bundle
from monai_dental.io.files import shipped

#: The folder of the shipped bundles, as ``monai.bundle.load`` takes it.
BUNDLE_DIR = shipped("bundles")

__all__ = ["BUNDLE_DIR", "finish_bundle"]
