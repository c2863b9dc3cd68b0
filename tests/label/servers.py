"""Real servers for the tests to talk to."""

import ctypes
import io
import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

import pydicom
import pytest
import requests
from huggingface_hub import snapshot_download
from monailabel.client import MONAILabelClient

from monai_dental.io.images.files import read_image
from monai_dental.label.options import Options
from monai_dental.records.identity import Header
from monai_dental.records.records import Records
from tests.needs import program, require

_NEW_NETWORK = 0x40000000


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Process:
    """A program that serves HTTP. It is ready once ``probe`` answers."""

    def __init__(self, command, port, probe, folder, environment=None):
        self.url, self.folder = f"http://127.0.0.1:{port}", folder
        self._launch = [str(part) for part in command], probe, os.environ | (environment or {})
        self.start()

    def start(self):
        command, probe, environment = self._launch
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, env=environment)

        def answers():
            assert self.process.poll() is None, self.log
            try:
                return self.send("GET", probe) is not None
            except requests.ConnectionError:
                return False

        until(answers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.log[-1500:])

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def send(self, method, path, **options):
        return requests.request(method, self.url + path, timeout=180, **options)

    def ask(self, method, path, **options):
        response = self.send(method, path, **options)
        assert response.status_code == 200, response.text
        return response.json()


class Server(Process):
    """``monai-dental serve``, run in a folder of its own."""

    def __init__(self, task, studies, folder, *options, environment=None):
        port = free_port()
        command = [sys.executable, "-m", "monai_dental", "serve", task, studies, "--port", port, *options]
        super().__init__(command, port, "/auth/", folder, environment)
        self.task, self.workspace = task, Path(re.search(r"kept in (.*)\. Ctrl", self.log)[1])

    def client(self, name="tester"):
        return MONAILabelClient(self.url, mkdtemp(dir=self.folder), name)

    def submit(self, image, path, params=None):
        files, data = {"label": (path.name, path.read_bytes())}, {"params": json.dumps(params or {})}
        return self.send("PUT", "/datastore/label", params={"image": image}, files=files, data=data)

    def stored(self, image):
        """The paths of an image's submitted labels, oldest first."""
        records = {path.parent: json.loads(path.read_text()) for path in self.workspace.glob("labels/*/[0-9]*/subm*")}
        return sorted(
            folder / each["label"] for folder, each in records.items() if each["image"] == image and each["label"]
        )

    def finished_training(self):
        until(lambda: not self.client().train_status(check_if_running=True), 400)
        return self.client().train_status()


class Review(Process):
    """``monai-dental review``, run in a folder of its own."""

    def __init__(self, studies, folder, *options):
        port, self.studies = free_port(), studies
        command = [sys.executable, "-m", "monai_dental", "review", studies, "--port", port, *options]
        super().__init__(command, port, "/auth/", folder)

    def rows(self):
        return {row["image"]: row for row in self.ask("GET", "/review/images")["images"]}

    def labels(self, task, image):
        """An image's submissions, oldest first."""
        named = (each for each in self.studies.glob(f"{image}*") if each.with_suffix("") == self.studies / image)
        (path,) = (each for each in named if each.suffix != ".json")
        return Records.around([self.studies]).labels.history(Header.of(read_image(path)).identity, task)


class Orthanc(Process):
    """Debian's Orthanc with its DICOMweb plugin, behind a password."""

    auth = ("clinic", "s3cret")
    credentials = (("MONAI_DENTAL_ARCHIVE_USER", auth[0]), ("MONAI_DENTAL_ARCHIVE_PASSWORD", auth[1]))

    def __init__(self, folder):
        plugin, port = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so"), free_port()
        require(plugin.exists(), "orthanc-dicomweb")
        settings = {
            "HttpPort": port,
            "DicomServerEnabled": False,
            "RemoteAccessAllowed": False,
            "SyncStorageArea": False,
        }
        settings |= {"Plugins": [str(plugin)], "AuthenticationEnabled": True, "RegisteredUsers": dict([self.auth])}
        (folder / "orthanc.json").write_text(json.dumps(settings))
        super().__init__([program("Orthanc"), "orthanc.json"], port, "/system", folder)
        self.dicomweb = f"{self.url}/dicom-web"

    def send(self, method, path, **options):
        return super().send(method, path, auth=self.auth, **options)

    def store(self, dataset):
        file = io.BytesIO()
        dataset.save_as(file, enforce_file_format=True)
        self.ask("POST", "/instances", data=file.getvalue())

    def instances(self, **query):
        ids = self.ask("POST", "/tools/find", json={"Level": "Instance", "Query": query})
        return [pydicom.dcmread(io.BytesIO(self.send("GET", f"/instances/{id_}/file").content)) for id_ in ids]


@contextmanager
def loopback_only():
    """Move this thread, and all that it starts, to a network with nothing but loopback.

    Debian's Orthanc cannot be told to listen on one interface.
    """
    ip, libc = program("ip"), ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open() as outer:
        require(libc.unshare(_NEW_NETWORK) == 0, "the right to make a network namespace")
        try:
            subprocess.run([ip, "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert libc.setns(outer.fileno(), _NEW_NETWORK) == 0


def download_sam():
    try:
        snapshot_download(Options.sam, allow_patterns=["*.json", "model.safetensors"])
    except OSError as error:
        pytest.skip(f"{Options.sam} could not be downloaded: {error}")
