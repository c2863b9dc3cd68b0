import pytest

from tests.records.clinics import instant_model


@pytest.fixture(autouse=True)
def instant_models(monkeypatch):
    monkeypatch.setattr("monai_dental.label.serving.served.load_model", instant_model)
    monkeypatch.setattr("monai_dental.label.serving.served.file_digest", str)
    monkeypatch.setattr("monai_dental.bundle.models.load_model", instant_model)


@pytest.fixture
def clinic(tmp_path):
    (folder := tmp_path / "clinic").mkdir()
    return folder


@pytest.fixture
def json_only(monkeypatch):
    """Drawing a case is slow, and other tests do that."""
    monkeypatch.setattr("monai_dental.reports.page.write_pdf", lambda _, path: path.write_bytes(b"%PDF"))
