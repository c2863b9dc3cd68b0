"""Running the package's commands as a user does."""

import os
import runpy
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import requests

import monai_dental


def run(*arguments):
    """``python -m monai_dental`` in this process. Returns its exit status."""
    with patch.object(sys, "argv", ["monai-dental", *map(str, arguments)]):
        try:
            runpy.run_module("monai_dental", run_name="__main__")
        except SystemExit as exit_:
            return exit_.code or 0
    return 0


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return value


class Client:
    def __init__(self, url):
        self.url = url

    def send(self, method, path, **options):
        return requests.request(method, self.url + path, timeout=240, **options)

    def ask(self, method, path, **options):
        response = self.send(method, path, **options)
        assert response.status_code == 200, (method, path, response.text)
        return response.json()

    def submit(self, image, path):
        return self.ask("PUT", f"/datastore/label?image={image}", files={"label": (path.name, path.read_bytes())})


@contextmanager
def serving(module, *arguments):
    """Run ``python -m MODULE ARGUMENTS --port N`` on the package that this process imported, and give a client."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [sys.executable, "-m", module, *map(str, arguments), "--port", str(port)]
    environment = os.environ | {"PYTHONPATH": str(Path(monai_dental.__file__).parents[1])}
    client = Client(f"http://127.0.0.1:{port}")

    def answers():
        assert process.poll() is None, "the server ended"
        try:
            return client.send("GET", "/auth/").ok
        except requests.ConnectionError:
            return False

    with subprocess.Popen(command, env=environment, start_new_session=True) as process:
        try:
            until(answers)
            yield client
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
