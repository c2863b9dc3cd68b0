"""The routes of our additions to OHIF: what to open, and what its panel lists."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query

from monai_dental.label.archive.exchange import Exchange
from monai_dental.label.errors import ConflictError
from monai_dental.web.apps import App, TheClinic
from monai_dental.web.worklist import image_row

router = APIRouter(prefix="/worklist", tags=["monai_dental"])


async def _exchange(app: App) -> Exchange:
    if app.exchange is None:
        raise ConflictError("OHIF is for a DICOMweb archive")
    return app.exchange


TheExchange = Annotated[Exchange, Depends(_exchange)]


@router.post("/open")
def open_label(
    exchange: TheExchange,
    study: str,
    series: str = "",
    image: str = "",
    rejected: bool = False,
    version: Annotated[int | None, Query(ge=0)] = None,
) -> dict[str, Any]:
    """OHIF's address for an image's present label, which is stored in the archive first if OHIF could not show it."""
    return exchange.open(study, series, image, rejected, version)


@router.get("/image")
def about_image(clinic: TheClinic, app: App, exchange: TheExchange, image: str) -> dict[str, Any]:
    """An image's saved versions, oldest first, and the worklist's rows for all of its patient's images."""
    label, listed = app.labelling.final(image), clinic.listing.images()
    patient = next((each.about.patient for each in listed if each.id == image), None)
    own = [each for each in listed if each.id == image or (patient and each.about.patient == patient)]
    return {
        "versions": [
            {"time": each.label.time.isoformat(), "instances": each.instances, "current": each.label is label}
            for each in exchange.versions.of(image)
        ],
        "images": [image_row(app, each.id, each.entry, ()) for each in own],
    }
