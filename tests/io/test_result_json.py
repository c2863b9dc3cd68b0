import json
import os
import pickle
from dataclasses import replace

import jsonschema
import pytest

from monai_dental import InputError
from monai_dental.analysis.analysing import analysed
from monai_dental.anatomy.facts import Facts
from monai_dental.io.result_json import parse_result, read_result, result_content, result_schema, write_result
from tests.generated import head, teeth_result, toy_bite

RESULTS = [analysed(each, Facts("Ana", date="2026-01-01")) for each in (head(spacing=None), teeth_result(toy_bite()))]


def test_the_published_schema_is_that_of_the_types_and_fits_the_results(repository):
    schema = json.loads((repository / "docs" / "result.schema.json").read_text())
    assert schema == result_schema()
    for content in map(result_content, RESULTS):
        jsonschema.validate(content, schema, jsonschema.Draft7Validator)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(content | {"warnings": [1]}, schema, jsonschema.Draft7Validator)


@pytest.mark.parametrize("result", RESULTS)
def test_a_result_comes_back_whole_with_any_file_name(result, tmp_path):
    result = replace(result, image=replace(result.image, name=os.fsdecode(b"M\xfcller.png")))
    write_result(result, tmp_path / "a.json")
    assert result_content(read_result(tmp_path / "a.json")) == result_content(result)


def test_a_notice_keeps_its_code():
    for result in (parse_result(result_content(RESULTS[0])), pickle.loads(pickle.dumps(RESULTS[0]))):
        assert [(each.code, each[:25]) for each in result.warnings] == [("uncalibrated", "The pixel size is unknown")]


def test_a_field_that_cannot_be_read_is_named():
    with pytest.raises(InputError, match=r"landmarks\.0\.x: input should be a valid number"):
        parse_result({"landmarks": [{"id": "S", "x": "left", "y": 1}]})
