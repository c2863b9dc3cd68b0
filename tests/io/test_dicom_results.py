import subprocess
from dataclasses import replace

import highdicom as hd
import numpy as np
import PIL.Image
import pydicom
import pytest

from monai_dental import InputError, analyze, read_result, save
from monai_dental.anatomy.teeth import TOOTH_NAMES
from monai_dental.io.dicom.seg import build_corrected, read_segmentation, tooth_code
from monai_dental.io.dicom.source import wrap_image
from monai_dental.io.dicom.sr import build_report, read_report
from monai_dental.io.images.dicom import write_dicom
from monai_dental.io.images.files import read_image
from tests.needs import program


@pytest.fixture(scope="module")
def written(ceph, teeth, film, arch, tmp_path_factory):
    """A report on a DICOM film with few attributes, and a segmentation of a plain photo whose size is odd."""
    folder = tmp_path_factory.mktemp("dicom")
    source = wrap_image(film, (0.2, 0.21), patient_id="P 7", patient_name="Müller^Zoë")
    source.SpecificCharacterSet = "ISO_IR 100"
    write_dicom(source, folder / "complete.dcm")
    del source.PatientBirthDate, source.AccessionNumber, source.StudyID
    write_dicom(source, folder / "film.dcm")
    with PIL.Image.open(arch) as picture:
        picture.resize((451, 433)).save(folder / "arch.png")
    results = ceph.predict(folder / "film.dcm"), teeth.predict(folder / "arch.png")
    for result in results:
        save(result, folder / result.image_path.stem, ["dcm"])
    photo = pydicom.dcmread(folder / "arch.image.dcm")
    write_dicom(build_corrected(results[1].mask, results[1].image, photo, "1.2.3"), folder / "corrected.seg.dcm")
    return folder, *results


def test_the_report_reads_back_and_belongs_to_its_source(written):
    folder, result, _ = written
    report, source = hd.sr.srread(folder / "film.sr.dcm"), pydicom.dcmread(folder / "film.dcm")
    assert (report.PatientName, report.PatientID, report.StudyInstanceUID) == (
        "Müller^Zoë",
        "P 7",
        source.StudyInstanceUID,
    )
    assert (report.ContentTemplateSequence[0].TemplateIdentifier, report.PreliminaryFlag) == ("1500", "PRELIMINARY")
    assert len(report.content.get_image_measurement_groups()) == 19 + 2
    back = read_report(report)[source.SOPInstanceUID]
    assert (back.model, back.image.spacing_mm) == (result.model, (0.2, 0.21))
    assert back.landmarks == tuple(replace(each, doubtful=False) for each in result.landmarks)
    assert back.measurements == tuple(replace(each, interval95=None, isbi_class=None) for each in result.measurements)
    assert analyze(folder / "film.sr.dcm").measurements == result.measurements
    assert not (folder / "film.image.dcm").exists()


def test_the_segmentation_reads_back_and_refers_to_the_wrapped_image(written):
    folder, _, result = written
    segmentation, source = hd.seg.segread(folder / "arch.seg.dcm"), pydicom.dcmread(folder / "arch.image.dcm")
    assert np.array_equal(
        np.atleast_3d(read_image(folder / "arch.image.dcm").pixels)[..., 0],
        read_image(folder / "arch.png").pixels[..., 0],
    )
    assert np.array_equal(read_segmentation(segmentation)[source.SOPInstanceUID], result.mask)
    assert (segmentation.PatientID, segmentation.StudyInstanceUID) == (source.PatientID, source.StudyInstanceUID)
    first = segmentation.get_segment_description(1)
    assert (first.segment_label, first.algorithm_identification.version) == ("11", result.model.version)
    assert first.segmented_property_type.meaning == "Permanent maxillary right central incisor tooth"
    by_highdicom = segmentation.get_pixels_by_source_instance([source.SOPInstanceUID], segment_numbers=[1])
    assert np.array_equal(by_highdicom[0, ..., 0], result.mask == 11)


def test_both_jaws_and_deciduous_teeth_survive_a_segmentation(written):
    folder, _, result = written
    mask = np.select([result.mask == fdi for fdi in (11, 15, 21, 25)], [11, 55, 41, 75]).astype(np.uint8)
    photo = pydicom.dcmread(folder / "arch.image.dcm")
    assert np.array_equal(*read_segmentation(build_corrected(mask, result.image, photo, "1.2.3")).values(), mask)


@pytest.mark.parametrize("name", ["complete.dcm", "film.sr.dcm", "arch.image.dcm", "arch.seg.dcm", "corrected.seg.dcm"])
def test_the_validator_finds_no_error(name, written):
    done = subprocess.run([program("dciodvfy"), written[0] / name], capture_output=True, errors="replace")
    assert done.stderr
    assert [line for line in done.stderr.splitlines() if "Error" in line or "Abort" in line] == []


def test_a_correction_is_not_filed_with_the_drafts(written):
    folder, result, teeth = written
    moved = replace(result, landmarks=(replace(result.landmarks[0], radius95=None), *result.landmarks[1:]))
    report = build_report(moved, pydicom.dcmread(folder / "complete.dcm"), "1.2.3")
    segmentation = pydicom.dcmread(folder / "corrected.seg.dcm")
    for corrected, name, kind in ((report, "film.sr.dcm", "Landmarks"), (segmentation, "arch.seg.dcm", "Teeth")):
        draft = pydicom.dcmread(folder / name)
        assert (draft.SeriesDescription, corrected.SeriesDescription) == (f"{kind} (draft)", f"{kind} (corrected)")
        assert draft.SeriesInstanceUID != corrected.SeriesInstanceUID
    assert {each.SegmentAlgorithmType for each in segmentation.SegmentSequence} == {"MANUAL"}
    assert np.array_equal(*read_segmentation(segmentation).values(), teeth.mask)


@pytest.mark.parametrize(
    ("texts", "own", "ids", "unused"),
    [
        (["Sella", "sPog", "16", "L1 apex", "L5"], (), ["S", "sPog"], ["16", "L1 apex", "L5"]),
        (["1", "2", "16", "look here"], (), ["S", "N", "sPog"], ["look here"]),
        (["S", "Xi", "PM"], ("S", "Xi"), ["S", "Xi"], ["PM"]),
    ],
)
def test_arrows_that_name_no_landmark_are_told(texts, own, ids, unused, written):
    folder, result, _ = written
    arrows = tuple(replace(each, id=text) for each, text in zip(result.landmarks, texts, strict=False))
    report = build_report(replace(result, landmarks=arrows), pydicom.dcmread(folder / "complete.dcm"), "1.2.3")
    for element in report.iterall():
        if element.keyword == "ConceptCodeSequence":  # OHIF saves an arrow's text without our code.
            element.value[0].CodingSchemeDesignator = "CORNERSTONEJS"
    (back,) = read_report(report, own).values()
    assert [each.id for each in back.landmarks] == ids
    assert back.warnings == tuple(f"Not used as a landmark: the arrow '{text}'." for text in unused)


def test_two_segments_are_not_merged_into_one_tooth(written):
    segmentation = pydicom.dcmread(written[0] / "arch.seg.dcm")
    segmentation.SegmentSequence[1].SegmentLabel = "tooth 11"
    with pytest.raises(InputError, match="two segments are named 11"):
        read_segmentation(segmentation)


def test_each_tooth_has_a_code_of_its_own():
    assert len({tooth_code(fdi).value for fdi in TOOTH_NAMES}) == 52
    assert tooth_code(54).meaning == "Deciduous maxillary right first molar tooth"
    assert tooth_code(35).meaning == "Mandibular left second premolar tooth"


def test_the_command_writes_dicom_and_does_not_take_it_for_input(command, film, tmp_path):
    (tmp_path / "film.jpg").write_bytes(film.read_bytes())
    for _ in range(2):
        assert command("ceph", tmp_path, "-o", tmp_path, "--formats", "json,dcm")[1].startswith("1 done;")
    assert {path.name for path in tmp_path.glob("*.dcm")} == {"film.image.dcm", "film.sr.dcm"}
    with pytest.raises(InputError, match="needs the image"):
        save(read_result(tmp_path / "film.json"), tmp_path / "again", ["dcm"])
