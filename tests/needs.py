"""What a test needs from outside the project."""

import os
import shutil
import subprocess

import pytest
import torch

GPU = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))


def require(found, what):
    """Skip the test without it or, in CI, fail."""
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is missing")
    return found


def program(name):
    return require(shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin"), name)


def pdf_text(path):
    return subprocess.run([program("pdftotext"), path, "-"], capture_output=True, text=True, check=True).stdout
