import json
import time
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from monai_dental import InputError, analyze, read_result, save
from monai_dental.analysis.cephalometry import add_analysis
from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.landmarks import AARIZ_LANDMARKS, ISBI_LANDMARKS
from monai_dental.anatomy.results import ModelInfo, Reorientation
from monai_dental.io.landmarks.aariz import read_pixel_sizes
from monai_dental.io.landmarks.annotations import read_annotation
from monai_dental.io.tables import read_text
from tests.generated import HEAD, head, positions, write_labelme


def read(path, text, encoding="utf-8"):
    path.write_text(text, encoding=encoding)
    return read_annotation(path).result


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id,x,y\nS,835.5,996\nN,1473,1029.25\n", "utf-8"),
        ("Patient M\u00fcller\n\nLandmark;X (px);Y (px)\ns;835,5;996\n;;\nNasion;1473;1029,25\nOr;;\n", "utf-8"),
        ("y\tx\tLabel\r\n996\t835.5\tS\r\n1029.25\t1473\tN\r\n", "utf-16"),
        ('id,x,y\nS,835.5,996\nN,"1,473","1,029.25"\n', "utf-8-sig"),
        ("id;x;y\nS;835,5;996\nN;1.473;1.029,25\n", "utf-8"),
    ],
)
def test_tables_as_people_save_them(text, encoding, tmp_path):
    result = read(tmp_path / "a.csv", text, encoding)
    assert [(each.id, each.x, each.y) for each in result.landmarks] == [("S", 835.5, 996), ("N", 1473, 1029.25)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id;x;y\nS;1,473;996\n", "decimal or for thousands"),
        ("id;x;y\nS;1.473;996\n", "decimal or for thousands"),
        ("id,x,y\nS,835,5,996,2\n", "more cells than the header"),
        ("id,x,y\nS,abc,1\n", "line 2, x: 'abc' is not a number"),
        ("id,x,y\nS,1,\n", "line 2 needs"),
        ("id,x,y\nS,1,1\nsella,2,2\n", "more than once"),
        ("id,x,y\n0,1,1\n1,2,2\n", "numbered 0"),
        ("id,name,x,y\n1,A,5,6\n2,Nasion,7,8\nTotal,,12,14\n", "line 4 needs a landmark"),
        ("a,b\n1,2\n", "no line names the columns"),
    ],
)
def test_an_unclear_table_names_its_cause(text, cause, tmp_path):
    with pytest.raises(InputError, match=f"a.csv.*{cause}"):
        read(tmp_path / "a.csv", text)


@pytest.mark.parametrize(
    ("title", "separator", "tail"),
    [("", ",", ""), ("", ",", "1\n3\n2\n"), ("Case 12\nx y\n", " ", "\n"), ("", ";", "")],
)
def test_isbi_labels(title, separator, tail, tmp_path):
    lines = "".join(f"{HEAD[id_][0]}{separator}{HEAD[id_][1]}\r\n" for id_ in ISBI_LANDMARKS)
    result = read(tmp_path / "001.txt", title + lines + tail)
    assert {each.id: (each.x, each.y) for each in result.landmarks} == {id_: HEAD[id_] for id_ in ISBI_LANDMARKS}


def test_a_short_isbi_file_cannot_be_numbered(tmp_path):
    with pytest.raises(InputError, match="18 lines"):
        read(tmp_path / "001.txt", "1,2\n" * 18)


def test_labelme_counts_from_the_corner_and_rejects_repeats(tmp_path):
    write_labelme(tmp_path / "a.json", [("l1", (3, 4))])
    assert positions(read_annotation(tmp_path / "a.json").result).tolist() == [[3, 4]]
    write_labelme(tmp_path / "a.json", [("l1", (3, 4)), ("L1", (5, 6))])
    with pytest.raises(InputError, match=r"a\.json: the landmark l1 \(S\) is given more than once"):
        read_annotation(tmp_path / "a.json")


def test_markups_from_slicer(tmp_path):
    points = [{"label": "S", "position": [-10, -40, 0]}, {"label": "N", "position": "", "positionStatus": "undefined"}]
    (tmp_path / "a.mrk.json").write_text(
        json.dumps({"markups": [{"coordinateSystem": "RAS", "controlPoints": points}]})
    )
    assert positions(read_annotation(tmp_path / "a.mrk.json").on_image(ImageInfo(300, 300, (0.1, 0.2)))).tolist() == [
        [100, 200]
    ]


@pytest.mark.parametrize("spacing", [None, (0.1, 0.25)])
def test_what_we_write_reads_back(spacing, tmp_path):
    result = replace(
        head(spacing=spacing, radius=3.0), model=ModelInfo("m", "1"), corrections=Reorientation(mirrored=True)
    )
    result = add_analysis(result, "male")
    for path in save(result, tmp_path / "a", ["json", "mrk", "points"]):
        found = read_annotation(path).result
        assert np.allclose(positions(found), positions(result))
        assert found.image.spacing_mm == spacing
    assert read_result(tmp_path / "a.json") == result
    first = json.loads((tmp_path / "a.mrk.json").read_text())["markups"][0]["controlPoints"][0]
    assert first["position"] == ([6, 15, 0] if spacing else [60, 60, 0])


def test_a_newer_format_is_not_guessed_at(tmp_path):
    with pytest.raises(InputError, match="format version 2"):
        read(tmp_path / "a.json", json.dumps({"format_version": 2, "landmarks": []}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_accents_survive(encoding, tmp_path):
    assert (
        read(tmp_path / "a.csv", "id,x,y\nGo\u00eb B\u00e2g\u00f6,1,2\n", encoding).landmarks[0].id
        == "Go\u00eb B\u00e2g\u00f6"
    )


def test_pixel_sizes(tmp_path):
    (tmp_path / "t.csv").write_text("Sizes\nCephalogram_ID;machine;Pixel_Size\nAb.png;X;0,089\nc;Y;\n")
    assert read_pixel_sizes(tmp_path / "t.csv") == {"ab": 0.089}


def test_real_files(shared):
    aariz = read_annotation(shared / "formats" / "aariz.json").result
    assert tuple(each.id for each in aariz.landmarks) == AARIZ_LANDMARKS
    assert positions(aariz)[0].tolist() == [1313, 1133]
    new, old = (read_annotation(shared / "formats" / name).result for name in ("slicer.mrk.json", "slicer.fcsv"))
    assert np.allclose(positions(new), positions(old), atol=1e-3)


def named(result):
    return {each.id: (each.x, each.y) for each in result.landmarks}


@pytest.mark.parametrize(
    "header", ["ID,Landmark,X,Y", "id,Abbreviation,x,y", "Point,Name,X (pixels),Y [px]", "Label,Point,x (from left),y"]
)
def test_names_beat_row_numbers(header, tmp_path):
    assert named(read(tmp_path / "a.csv", f"{header}\n1,A,5,6\n2,Nasion,7,8\n")) == {"A": (5, 6), "N": (7, 8)}


def test_numbers_are_isbis_only_where_nothing_is_named(tmp_path):
    assert [*named(read(tmp_path / "a.csv", "id,rater,x,y\n1,A,5,6\n2,A,7,8\n"))] == ["S", "N"]
    assert [*named(read(tmp_path / "a.csv", "id,name,x,y\n1,Opisthion,5,6\n2,Trichion,7,8\n"))] == [
        "Opisthion",
        "Trichion",
    ]


def test_millimetres_are_not_taken_for_pixels(tmp_path):
    with pytest.raises(InputError, match="no line names the columns"):
        read(tmp_path / "a.csv", "id,x (mm),y (mm)\nS,1,2\n")


@pytest.mark.parametrize("mark", ["0,0", "-1,-1", "0.0,0.0"])
def test_a_point_at_the_origin_is_missing(mark, tmp_path):
    result = read(tmp_path / "a.csv", f"id,x,y\nS,60,60\nN,130,50\nGo,{mark}\nMe,120,168\n")
    assert [*named(result)] == ["S", "N", "Me"]
    assert "Go" in result.warnings[0]


def test_a_file_may_measure_from_sella(tmp_path):
    rows = "".join(f"{id_},{x - 60},{y - 60}\n" for id_, (x, y) in HEAD.items())
    assert len(read(tmp_path / "a.csv", f"id,x,y\n{rows}").landmarks) == len(HEAD)


def test_an_unplaced_fcsv_point_is_missing(tmp_path):
    rows = ["1,60,60,0,0,0,0,1,1,1,0,S,,,2,0", "2,130,50,0,0,0,0,1,1,1,0,N,,,2,0", "3,9,9,0,0,0,0,1,1,1,0,Co,,,0,0"]
    assert [*named(read(tmp_path / "a.fcsv", "\n".join(["# CoordinateSystem = LPS", *rows])))] == ["S", "N"]


@pytest.mark.parametrize("kind", ["json", "table"])
@pytest.mark.parametrize("angles", [(0, 0, 0), (90, 0, 0), (0, 90, 0), (90, 0, 90), (20, 35, 50)])
def test_markups_are_read_in_their_own_plane(angles, kind, tmp_path):
    world = Rotation.from_euler("xyz", angles, degrees=True).apply([(*point, 7) for point in HEAD.values()])
    points = [{"label": id_, "position": each} for id_, each in zip(HEAD, world.tolist(), strict=True)]
    points.append({"label": "Ba", "position": [0, 0, 0]})
    path = tmp_path / ("a.mrk.json" if kind == "json" else "a.csv")
    if kind == "json":
        path.write_text(json.dumps({"markups": [{"controlPoints": points}]}))
    else:
        rows = [f"{each['label']},{-x:f},{-y:f},{z:f},1" for each in points for x, y, z in [each["position"]]]
        path.write_text("\n".join(["label,r,a,s,defined", *rows, "G,5,5,5,0"]))
    found, expected = analyze(path), add_analysis(head())
    assert [*named(found)] == [*HEAD]
    assert [each.value for each in found.measurements] == pytest.approx(
        [each.value for each in expected.measurements], abs=0.011
    )


def test_markups_in_another_plane_are_not_laid_on_an_image(tmp_path):
    points = [{"label": id_, "position": [0, x, y]} for id_, (x, y) in HEAD.items()]
    (tmp_path / "a.mrk.json").write_text(json.dumps({"markups": [{"controlPoints": points}]}))
    with pytest.raises(InputError, match="another plane"):
        read_annotation(tmp_path / "a.mrk.json").on_image(ImageInfo(200, 220))


@pytest.mark.parametrize("text", ["\u22121", "\u00b5", "\u00c3\u00a9", "\u5f20", "\u00b0\u00b0\u00b1"])
def test_valid_utf8_always_wins(text, tmp_path):
    for content in (text, f"measurement,mean,sd\nWits,{text},2\n"):
        (tmp_path / "a.csv").write_text(content, "utf-8")
        assert read_text(tmp_path / "a.csv") == unicodedata.normalize("NFKC", content)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "id,x,y\nS," + "1" * 100_000 + "x,1\n"),
        ("a.csv", "a,b\n" * 1_000_000),
        ("a.csv", "(" * 100_000),
        ("a.txt", ("1" * 100_000 + "e,1\n") * 19),
    ],
    ids=["number", "lines", "brackets", "isbi"],
)
def test_long_nonsense_is_refused_quickly(name, text, tmp_path):
    began = time.process_time()
    with pytest.raises(InputError):
        read(tmp_path / name, text)
    assert time.process_time() - began < 3
