"""Loading, running, training and scoring bundles."""

from monai_dental.bundle.writing import finish_bundle

__all__ = ["finish_bundle"]
