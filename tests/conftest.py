import logging
from pathlib import Path

import pytest
from hypothesis import settings

import monai_dental
from monai_dental.cli.main import main
from monai_dental.io.files import shipped
from tests.needs import require

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="module", autouse=True)
def root_logger():
    """MONAI applies a bundle's logging.conf to the whole process, with a stream that pytest later closes."""
    root = logging.getLogger()
    level, handlers = root.level, set(root.handlers)
    yield
    root.setLevel(level)
    for handler in set(root.handlers) - handlers:
        root.removeHandler(handler)


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def shared(repository):
    """The real data, which is not part of the project."""
    folder = repository.parent / "shared" / "data"
    require(folder.is_dir(), folder)
    return folder


@pytest.fixture(scope="session")
def ceph():
    """The model with 19 points, which is the quicker one."""
    return monai_dental.CephModel("ceph_landmarks", "cpu")


@pytest.fixture(scope="session")
def teeth():
    return monai_dental.TeethModel(device="cpu")


@pytest.fixture(scope="session")
def film():
    return shipped("bundles") / "ceph_tracing" / "docs" / "average_cephalogram.jpg"


@pytest.fixture(scope="session")
def arch(teeth):
    return teeth.root / "docs" / "average_arch.jpg"


@pytest.fixture
def command(capsys):
    """Run ``monai-dental`` in this process, and return its exit status, stdout and stderr."""

    def run(*arguments):
        capsys.readouterr()
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as exit_:
            status = exit_.code
        return status, *capsys.readouterr()

    return run
