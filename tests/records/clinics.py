"""The review page's server in this process, with models that answer at once."""

from argparse import Namespace
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import PIL.Image
import torch
from fastapi.testclient import TestClient

from monai_dental.anatomy.landmarks import ISBI_LANDMARKS
from monai_dental.anatomy.results import CephResult, Landmark, ModelInfo, Placer
from monai_dental.cli.review import open_clinic
from monai_dental.io.files import shipped
from monai_dental.web.server import app
from tests.generated import HEAD, teeth_result, toy_mask

SIZE = (200, 220)


def instant_model(task, bundle=None, *_, **__):
    """It finds the same head or arch in every image, and is named after its bundle."""
    name = ModelInfo(str(bundle and bundle.name if hasattr(bundle, "name") else bundle), "1")

    def find(picture, facts, force=False):
        image = facts.calibrated(picture.info)
        if task == "ceph":
            points = tuple(
                Landmark(id_, id_, *HEAD[id_], 3.0, False, Placer.MODEL, HEAD[id_]) for id_ in ISBI_LANDMARKS
            )
            return CephResult(image, name, points, uncertainty=1.0, picture=picture)
        mask = np.pad(toy_mask(), ((0, 100), (0, 50)))
        return replace(teeth_result(mask, image=image, model=name, uncertainty=0.1), mirrored=bool(facts.mirrored))

    own = {"landmarks": ISBI_LANDMARKS * (task == "ceph"), "root": shipped("bundles") / "teeth_segmentation"}
    return SimpleNamespace(find=find, key=name.name, at_once=1, device=torch.device("cpu"), **own)


def write_image(path, seed, photo=False):
    """A film, or a photo in colour. As BMP, all of a kind have one size."""
    rng = np.random.default_rng(seed)
    path.parent.mkdir(parents=True, exist_ok=True)
    if photo:
        picture = PIL.Image.fromarray(rng.integers(0, 255, (11, 10, 3), np.uint8)).resize(SIZE)
    else:
        ramp = np.add.outer(np.arange(SIZE[1]), np.arange(SIZE[0])) // 2
        picture = PIL.Image.fromarray((ramp + rng.integers(0, 4, ramp.shape)).astype(np.uint8))
    picture.save(path)
    return path


class Page:
    """Asks what the page asks."""

    def __init__(self, clinic):
        self.clinic, self.client = clinic, TestClient(app, "http://localhost", client=("127.0.0.1", 1))

    def send(self, method, path, body=None, **query):
        return self.client.request(method, path, json=body, params=query)

    def ask(self, *arguments, **query):
        answer = self.send(*arguments, **query)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def listing(self):
        studies = self.clinic.first.source
        for id_ in studies.everything():
            studies.entry(id_)
        return self.ask("GET", "/review/images")

    def rows(self):
        listing = self.listing()
        return {row["file"]: row | {"whose": listing["patients"].get(row["patient"])} for row in listing["images"]}

    def at(self, file, method, name, body=None, **query):
        row = self.rows()[file]
        return self.send(method, f"/{row['task']}/review/{name}", body, image=row["image"], **query)

    def open(self, file):
        answer = self.at(file, "POST", "open")
        assert answer.status_code == 200, answer.text
        return answer.json()

    def save(self, opened, **changes):
        query = {"image": opened["image"], "revision": opened["revision"]}
        return self.send("PUT", f"/{opened['task']}/review/label", opened["edit"] | changes, **query)

    def move(self, file, x, id_="A"):
        """Put a point at this x, and save."""
        opened = self.open(file)
        moved = {"x": x, "placed_by": "person", "radius95": None}
        points = [each | moved if each["id"] == id_ else each for each in opened["edit"]["landmarks"]]
        answer = self.save(opened, landmarks=points, corrected=True)
        assert answer.status_code == 200, answer.text

    def x(self, file, id_="A"):
        return x_of(self.open(file)["edit"], id_)

    def enter(self, dates, key=None, **patient):
        rows = self.rows()
        images = [
            {name: rows[file][name] for name in ("file", "version")} | {"date": date} for file, date in dates.items()
        ]
        return self.send("PUT", "/review/patient", {"images": images, "key": key, "patient": patient or None})


def x_of(content, id_="A"):
    return next(each["x"] for each in content["landmarks"] if each["id"] == id_)


@contextmanager
def reviewing(folder, **options):
    unset = dict.fromkeys(("workspace", "device", "bundle", "sam", "manifest", "norms"))
    app.state.clinic = clinic = open_clinic(Namespace(folder=folder, **unset | options))
    try:
        for each in clinic.apps.values():
            each.labelling.take_edits()
        yield Page(clinic)
    finally:
        for each in clinic.apps.values():
            each._lock.release()
