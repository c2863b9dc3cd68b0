"""The routes that MONAI Label lacks: the worklist, drafts, the model's versions, and live measurements."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Body

from monai_dental.analysis.analysing import analysed
from monai_dental.analysis.norms import parse_sex
from monai_dental.analysis.ruler import read_ruler
from monai_dental.anatomy.landmarks import landmark_ids
from monai_dental.anatomy.results import CephResult, Landmark
from monai_dental.errors import InputError
from monai_dental.io.result_json import result_content
from monai_dental.label.app import DentalApp
from monai_dental.label.errors import ConflictError
from monai_dental.label.studies import Entry
from monai_dental.records.labels import FINAL
from monai_dental.review.listing import view_name
from monai_dental.tasks.label_files import landmark_names
from monai_dental.web.apps import App
from monai_dental.web.ohif import ohif_folder

router = APIRouter(tags=["monai_dental"])


def image_row(app: DentalApp, image_id: str, entry: Entry, notes: Sequence[str]) -> dict[str, Any]:
    score, exchange = app.scores.known(entry), app.exchange
    states = {
        "labelled": FINAL in app.labelling.labels(entry),
        "draft": exchange and exchange.has_draft(image_id),
        "skipped": score and score.cause,
        "new": True,
    }
    status = next(name for name, holds in states.items() if holds)
    return {
        "image": image_id,
        "status": status,
        "uncertainty": score.uncertainty if score and not score.cause else None,
        "cause": score.cause if score and status == "skipped" else None,
        "view": view_name(app, score),
        "notes": notes,
        "viewer": exchange and exchange.viewer_url(image_id, entry),
        **entry.details,
    }


@router.get("/worklist")
def worklist(app: App) -> dict[str, Any]:
    """Every image with its state, and what is wrong with the archive, if anything."""
    notes = app.exchange.inbox.notes() if app.exchange else {}
    return {
        "task": app.options.task.name,
        "archive": app.exchange is not None,
        "ohif": ohif_folder().is_dir(),
        "fault": app.background.fault,
        "images": [image_row(app, id_, entry, notes.get(id_, [])) for id_, entry in app.source.images().items()],
        "rejected": app.exchange.inbox.rejected() if app.exchange else [],
        "landmarks": landmark_names(app.served.landmarks()),
        "training": app.trainer.jobs[-1] if app.trainer.jobs else None,
    }


@router.post("/worklist")
def refresh_worklist(app: App) -> dict[str, Any]:
    """Look at the archive now."""
    app.background.look()
    return worklist(app)


@router.post("/drafts")
def store_drafts(app: App, study: str) -> list[dict[str, Any]]:
    """Run the model on a study's images, and store each result in the archive."""
    if app.exchange is None:
        raise ConflictError("drafts are for a DICOMweb archive; on a folder, use /infer")
    return app.exchange.draft_study(study)


@router.get("/versions")
def versions(app: App) -> dict[str, Any]:
    trained = [each | {"bundle": str(app.served.folder(each["version"]))} for each in app.served.reports()]
    return {"serving": app.served.current.number, "trained": trained}


@router.post("/versions/{version}")
def serve_version(app: App, version: int) -> dict[str, Any]:
    """Serve an earlier version, or one that training turned down. 0 is the bundle that the server was given."""
    app.trainer.restore(version)
    return versions(app)


@router.post("/analysis")
def analysis(
    app: App, image: str, points: Annotated[Mapping[str, tuple[float, float]], Body()], sex: str | None = None
) -> dict[str, Any]:
    """The measurements for landmarks, given as ``{id: [x, y]}`` in an image's pixels. Nothing is stored."""
    if not app.served.landmarks() or len(points) > 100 or not all(name.isprintable() for name in points):
        raise InputError("an analysis needs a ceph server, and at most 100 named points")
    landmarks = tuple(
        Landmark(id_, name, *points[name]) for id_, name in zip(landmark_ids(points), points, strict=True)
    )
    facts = app.labelling.current(image).facts
    marks = CephResult(
        app.labelling.geometry(image), None, landmarks, ruler=read_ruler(app.source.picture(image), landmarks)
    )
    return result_content(analysed(marks, replace(facts, sex=parse_sex(sex) or facts.sex), app.options.norms))
