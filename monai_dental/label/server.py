"""The server's documented address: give ``monai_dental.label.server:app`` to MONAI Label as ``--uvicorn_app``."""

from monai_dental.web.server import app

__all__ = ["app"]
