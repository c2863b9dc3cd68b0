"""One cephalogram at a time in a Slicer scene: fetch it, place its landmarks, measure, and submit."""

from __future__ import annotations

import json
import uuid
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import slicer
import vtk

from DentalCephLib.client import Client, ServerError


class CephLogic:
    """``points`` lists every landmark that the server knows. Those that the model lacks wait there, unplaced."""

    def __init__(self, scene: Any, url: str, password: str = "") -> None:
        self.scene, self.client, self._name = scene, Client(url, password), uuid.uuid4().hex
        self.info = self.client.ask("GET", "/info/")
        if self.info.get("task") != "ceph":
            raise ServerError("this is no landmark server; start one with `monai-dental serve ceph`")
        self.image_id = ""
        self.volume: Any = None
        self.points: Any = None
        self._kept: dict[str, tuple[float, float]] = {}

    def images(self) -> list[dict[str, Any]]:
        return self.client.ask("GET", "/worklist")["images"]

    def next_sample(self, strategy: str = "random") -> dict[str, Any]:
        """Open the image that the strategy picks, with the model's landmarks. Empty if none is left."""
        sample = self.client.ask("POST", f"/activelearning/{strategy}", body={"client_id": self._name})
        if sample:
            self.open(sample["id"])
        return sample

    def open(self, image_id: str) -> None:
        """Open an image, with its submitted label or else the model's landmarks."""
        content = self.client.send("GET", "/datastore/image", {"image": image_id})
        self.close()
        self.image_id, self.volume = image_id, self.scene.AddNode(slicer.vtkMRMLScalarVolumeNode())
        self._read(self.volume, slicer.vtkMRMLVolumeArchetypeStorageNode(), "image.nrrd", content)
        self.volume.SetName(image_id)
        self.points = self.scene.AddNode(slicer.vtkMRMLMarkupsFiducialNode())
        self.points.SetName("Landmarks")
        if any(row["image"] == image_id and row["status"] == "labelled" for row in self.images()):
            self._show(self.client.send("GET", "/datastore/label", {"label": image_id, "tag": "final"}))
        else:
            self.predict()
        self._kept = self.pixels()

    def close(self) -> None:
        for node in (self.points, self.volume):
            if node is not None and node.GetScene():
                self.scene.RemoveNode(node)
        self.image_id, self.volume, self.points, self._kept = "", None, None, {}

    def predict(self) -> None:
        """Put the model's landmarks where it finds them. The others stay as the user placed them."""
        self._show(self.client.send("POST", "/infer/ceph", {"image": self.image_id, "output": "image"}, b""))

    def _show(self, markups: bytes) -> None:
        loaded = self.scene.AddNode(slicer.vtkMRMLMarkupsFiducialNode())
        self._read(loaded, slicer.vtkMRMLMarkupsJsonStorageNode(), "points.mrk.json", markups)
        found = {loaded.GetNthControlPointLabel(at): at for at in range(loaded.GetNumberOfControlPoints())}
        for name in dict.fromkeys([*found, *self.info["labels"]]):
            index = self.index(name)
            if name in found:
                self.points.SetNthControlPointPosition(index, *loaded.GetNthControlPointPosition(found[name]))
        self.scene.RemoveNode(loaded)

    def _read(self, node: Any, storage: Any, name: str, content: bytes) -> None:
        with TemporaryDirectory() as folder:
            Path(folder, name).write_bytes(content)
            self.scene.AddNode(storage).SetFileName(str(Path(folder, name)))
            succeeded = storage.ReadData(node)
            self.scene.RemoveNode(storage)
        if not succeeded:
            raise ServerError(f"Slicer could not read the server's {name}")

    def _labels(self) -> list[str]:
        return [self.points.GetNthControlPointLabel(at) for at in range(self.points.GetNumberOfControlPoints())]

    def index(self, name: str) -> int:
        """A landmark's place in ``points``. One that is not there, or was deleted, is added unplaced."""
        if name not in self._labels():
            index = self.points.AddControlPoint(0, 0, 0)
            self.points.SetNthControlPointLabel(index, name)
            self.points.SetNthControlPointDescription(index, self.info["landmark_names"].get(name, name))
            self.points.UnsetNthControlPointPosition(index)
        return self._labels().index(name)

    def pixels(self) -> dict[str, tuple[float, float]]:
        """The placed landmarks, in the image's pixels."""
        if self.points is None:
            return {}
        to_pixels, placed = vtk.vtkMatrix4x4(), {}
        self.volume.GetRASToIJKMatrix(to_pixels)
        for index, name in enumerate(self._labels()):
            if self.points.GetNthControlPointPositionStatus(index) == self.points.PositionDefined:
                if name in placed:
                    raise ServerError(f"two points are named {name}")
                placed[name] = to_pixels.MultiplyPoint([*self.points.GetNthControlPointPosition(index), 1])[:2]
        return placed

    def unplaced(self) -> list[str]:
        placed = self.pixels()
        return [name for name in self.info["labels"] if name not in placed]

    def is_edited(self) -> bool:
        """Whether closing the image would lose work."""
        return self.pixels() != self._kept

    def analysis(self, sex: str = "") -> dict[str, Any]:
        """The result's JSON for the points as they are now."""
        query = {"image": self.image_id, **({"sex": sex} if sex else {})}
        return self.client.ask("POST", "/analysis", query, self.pixels())

    def submit(self) -> None:
        # Pixels, unlike Slicer's millimetres, stay right whatever spacing the server has by then.
        placed, (width, height, _) = self.pixels(), self.volume.GetImageData().GetDimensions()
        landmarks = [{"id": name, "x": x, "y": y} for name, (x, y) in placed.items()]
        with TemporaryDirectory() as folder:
            path = Path(folder, "label.json")
            path.write_text(json.dumps({"image": {"width": width, "height": height}, "landmarks": landmarks}))
            self.client.put_file("/datastore/label", {"image": self.image_id}, "label", path)
        self._kept = placed

    def train(self) -> None:
        self.client.ask("POST", "/train/ceph", body={})

    def cancel_training(self) -> None:
        self.client.ask("DELETE", "/train/")

    def training(self) -> tuple[bool, str]:
        """Whether the last training is still running, and a line about it."""
        job = self.client.ask("GET", "/train/")
        if job["status"] == "RUNNING":
            return True, f"Training: epoch {job['epoch']} of {job['total_epochs']}."
        return False, job["details"][-1]
