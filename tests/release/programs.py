"""Running the package's commands as a user does."""

import inspect
import io
import os
import re
import runpy
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import requests

import monai_dental

_COMMANDS = "ceph teeth analyze review case compare train evaluate export render serve upload install-ohif demo"
_SUBPACKAGES = "data handlers inferers io losses metrics networks postprocessing transforms"


def run(*arguments):
    """``python -m monai_dental`` in this process. Returns its exit status."""
    with patch.object(sys, "argv", ["monai-dental", *map(str, arguments)]):
        try:
            runpy.run_module("monai_dental", run_name="__main__")
        except SystemExit as exit_:
            return exit_.code or 0
    return 0


def offered():
    """Each command's flags, and each public name's parameters: ``a`` is required, ``a=`` optional, ``*a`` a keyword."""
    found = {}
    for command in _COMMANDS.split():
        with redirect_stdout(io.StringIO()) as text:
            assert run(command, "--help") == 0
        found[command] = " ".join(re.findall(r"(?m)(?:^  |, )(--?[a-z][\w-]*)", text.getvalue()))
    modules = [monai_dental, *(import_module(f"monai_dental.{name}") for name in _SUBPACKAGES.split())]
    things = {f"{module.__name__}.{name}": getattr(module, name) for module in modules for name in module.__all__}
    things |= {
        f"monai_dental.{name}.predict": things[f"monai_dental.{name}"].predict for name in ("CephModel", "TeethModel")
    }
    for name, thing in things.items():
        made_by_users = not name.endswith(("Result", "Error"))
        found[name] = parameters(thing) if made_by_users else ""
    return found


def parameters(function):
    return " ".join(
        "*" * (each.kind is each.KEYWORD_ONLY) + each.name + "=" * (each.default is not each.empty)
        for each in inspect.signature(function).parameters.values()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    )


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

    def submit(self, image, path, prefix=""):
        files = {"label": (path.name, path.read_bytes())}
        return self.ask("PUT", f"{prefix}/datastore/label?image={image}", files=files)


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
