"""The app on a real Orthanc, without a browser."""

import copy
import io
import json
from dataclasses import replace
from urllib.parse import parse_qs

import PIL.Image
import pydicom
import pytest
from requests_toolbelt import MultipartEncoder

from monai_dental import read_result
from monai_dental.io.dicom.source import wrap_image
from monai_dental.io.dicom.sr import build_report, read_report
from monai_dental.label.archive.client import Archive
from monai_dental.label.archive.studies import ArchiveStudies
from monai_dental.label.errors import UnavailableError
from monai_dental.label.options import Options
from monai_dental.label.storage import Storage
from monai_dental.records.workspace import Workspace
from monai_dental.tasks import get_task
from tests.label.servers import Orthanc, Server, loopback_only, until
from tests.label.studies import quick_bundle, write_variants


@pytest.fixture
def orthanc(tmp_path_factory, monkeypatch):
    for name, value in Orthanc.credentials:
        monkeypatch.setenv(name, value)
    with loopback_only(), Orthanc(tmp_path_factory.mktemp("orthanc")) as orthanc:
        yield orthanc


def correction(orthanc, draft, uid, time, made_from=None, **moves):
    """Store a draft's landmarks, some of them moved, as a viewer would."""
    ((image, result),) = read_report(draft).items()
    moved = tuple(replace(each, x=moves.get(each.id, each.x), radius95=None) for each in result.landmarks)
    report = build_report(replace(result, landmarks=moved), *orthanc.instances(SOPInstanceUID=image), uid)
    report.Manufacturer, report.ContentTime = "A viewer", time
    report.SeriesInstanceUID = draft.SeriesInstanceUID
    if made_from:
        report.PredecessorDocumentsSequence = [pydicom.Dataset()]
        report.PredecessorDocumentsSequence[0].ReferencedSOPInstanceUID = made_from
    orthanc.store(report)
    return image


def test_drafts_and_corrections_survive_an_outage_and_a_kill(orthanc, ceph, film, arch, command, tmp_path):
    films = write_variants(film, tmp_path / "films", 6)
    (tmp_path / "broken.png").write_text("not a picture")
    for _ in range(2):
        status, output, errors = command(
            "upload", *films[:5], tmp_path / "broken.png", orthanc.dicomweb, "--spacing", 0.5
        )
        assert (status, output.split()[:3], errors.count("\n")) == (1, ["5", "of", "6"], 1)
    assert command("upload", arch, orthanc.dicomweb, "--modality", "dx", "--patient-name", "Refused^")[0] == 0
    assert len(orthanc.instances(Modality="DX")) == 6

    def rows(status):
        return [row for row in server.ask("GET", "/worklist")["images"] if row["status"] == status]

    def notes(image):
        return next(row["notes"] for row in server.ask("POST", "/worklist")["images"] if row["image"] == image)

    with Server(
        "ceph", orthanc.dicomweb, tmp_path, "--auto", "--bundle", quick_bundle(ceph.root, tmp_path / "b")
    ) as server:
        until(lambda: rows("draft"))
        orthanc.kill()
        assert "is not answering" in until(lambda: server.ask("GET", "/worklist")["fault"])
        assert "Nothing is lost" in server.log
        study = rows("draft")[0]["StudyInstanceUID"]
        for method, path in (("POST", f"/drafts?study={study}"), ("GET", "/dicomweb/studies")):
            response = server.send(method, path)
            assert (response.status_code, "is not answering" in response.json()["detail"]) == (503, True)
        assert "Run the command again" in command("upload", films[5], orthanc.dicomweb)[2]

        orthanc.start()
        server.client().upload_image(str(films[5]), "by the client")
        until(lambda: len(rows("draft")) == 6 and rows("skipped"))
        ((name, cause),) = [(row["PatientName"], row["cause"]) for row in rows("skipped")]
        assert (name, "lateral cephalogram" in cause) == ("Refused^", True)
        assert server.ask("POST", "/worklist")["fault"] is None
        assert [each["status"] for each in server.ask("POST", f"/drafts?study={study}")] == ["exists"]
        drafts = orthanc.instances(Modality="SR")
        assert len({each.StudyInstanceUID for each in drafts}) == len(drafts) == 6
        assert server.client().info()["datastore"]["completed"] == 0

        for uid, time, x in (("1.2.1", "100000", 101), ("1.2.3", "120000", 103), ("1.2.2", "110000", 102)):
            image = correction(orthanc, drafts[0], uid, time, S=x)
            server.ask("POST", "/worklist")
        assert notes(image) == ["The last correction is not used: its content time is earlier than the label's."]
        correction(orthanc, drafts[1], "1.2.4", "100000", S=5000)
        plain = {"study": str(drafts[2].StudyInstanceUID), "time": "2000", "cause": "it names no image"}
        server.kill()
        (server.workspace / "corrections.json").write_text(json.dumps({"1.2.0": plain}))
        server.start()
        kept, rejected = sorted(server.ask("POST", "/worklist")["rejected"], key=lambda each: each["time"])
        assert (kept, "S is at pixel" in rejected["cause"]) == (plain, True)
        assert notes(*read_report(drafts[2])) == ["The last correction is not used: it names no image."]
        assert [read_result(path).landmarks[0].x for path in server.stored(image)] == [101, 103]

        # The label shares its series with other reports, so the viewer is sent to a copy, which is made once.
        for _ in range(2):
            opened = server.ask("POST", "/worklist/open", params={"study": drafts[0].StudyInstanceUID})
            (series,) = parse_qs(opened["viewer"])["initialSeriesInstanceUID"]
            assert read_report(*orthanc.instances(SeriesInstanceUID=series))[image].landmarks[0].x == 103
        earlier = server.ask("POST", "/worklist/open", params={"study": drafts[0].StudyInstanceUID, "version": 1})
        (series,) = parse_qs(earlier["viewer"])["initialSeriesInstanceUID"]
        assert read_report(*orthanc.instances(SeriesInstanceUID=series))[image].landmarks[0].x == 101
        about = server.ask("GET", "/worklist/image", params={"image": image})
        assert [each["current"] for each in about["versions"]] == [False, True]
        assert [each["image"] for each in about["images"]] == [image]
        correction(orthanc, drafts[0], "1.2.5", "130000", made_from="1.2.3")
        assert notes(image) == []
        correction(orthanc, drafts[0], "1.2.6", "140000", made_from="1.2.3")
        assert notes(image) == ["This label was made elsewhere from an older version, and replaced a later one."]
        assert server.send("POST", "/dicomweb/studies", data="text", headers={"X-Made-From": "1.2"}).status_code == 400

        for index, draft in enumerate(drafts[1:5]):
            correction(orthanc, draft, f"1.3.{index}", "130000")
        job = server.ask("POST", "/train/ceph?run_sync=true", json={"max_epochs": 1})
        assert (job["result"]["trained_on"], job["result"]["held_out"]) == (3, 2)
        assert server.ask("GET", "/worklist")["rejected"] == []

        # A draft that was made before another model was served is still the model's, where nobody moved it.
        server.ask("POST", "/versions/1")
        ((last, shown),) = read_report(drafts[5]).items()
        moved = replace(shown, landmarks=(replace(shown.landmarks[0], x=99), *shown.landmarks[1:]))
        build_report(moved, *orthanc.instances(SOPInstanceUID=last), "1.4").save_as(file := io.BytesIO())
        body = MultipartEncoder({"file": file.getvalue()})
        headers = {
            "X-Made-From": drafts[5].SOPInstanceUID,
            "Content-Type": body.content_type.replace("form-data", "related"),
        }
        assert server.ask("POST", "/dicomweb/studies", data=body.to_string(), headers=headers)["cause"] is None
        assert [each.id for each in read_result(*server.stored(last)).landmarks if not each.radius95] == ["S"]

        for method, path in (("GET", "%2e%2e/system"), ("GET", "servers"), ("DELETE", f"studies/{study}")):
            assert server.send(method, f"/dicomweb/{path}").status_code in (404, 405)
        metadata = server.send("GET", f"/dicomweb/studies/{study}/metadata").text
        assert ('"/dicomweb/studies/' in metadata, orthanc.url in metadata) == (True, False)


def test_a_thousand_studies_are_listed_whole(orthanc, tmp_path, monkeypatch):
    PIL.Image.new("L", (8, 8)).save(tmp_path / "a.png")
    template, datasets = wrap_image(tmp_path / "a.png"), []
    for index in range(1, 1001):
        each = copy.deepcopy(template)
        each.StudyInstanceUID, each.SeriesInstanceUID, each.SOPInstanceUID = (
            f"1.{level}.{index}" for level in (1, 2, 3)
        )
        each.PatientID, each.StudyDate = str(index), f"{1000 + index}0101"
        datasets.append(each)
    Archive(orthanc.dicomweb).store(datasets)

    def listed(**query):
        storage = Storage.open(None, Workspace(tmp_path))
        return ArchiveStudies(Archive(orthanc.dicomweb), storage, Options(get_task("ceph"), query=query)).refresh()

    assert sorted(listed()) == sorted(each.SOPInstanceUID for each in datasets)
    assert len(listed(StudyDate="19910101-")) == 10
    monkeypatch.setenv("MONAI_DENTAL_ARCHIVE_PASSWORD", "wrong")
    with pytest.raises(UnavailableError, match=r"401.*MONAI_DENTAL_ARCHIVE_USER"):
        listed()
