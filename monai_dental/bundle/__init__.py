"""Loading, running, training and scoring bundles."""

from monai_dental.bundle.stock import finish_bundle

__all__ = ["finish_bundle"]
