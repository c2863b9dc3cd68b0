"""Results as JSON. The types in ``anatomy.results`` are the schema."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.notices import Notice, as_notice
from monai_dental.anatomy.results import UNSAVED, CephResult, Placer, Result, Status, TeethResult
from monai_dental.errors import InputError
from monai_dental.io.files import reading
from monai_dental.io.typed_json import adapter, parse, write_json

FORMAT_VERSION = 1
_OF_SEVERAL = re.compile(rb'"(superimpositions|visits)":')


def result_content(result: Result) -> dict[str, Any]:
    content = adapter(type(result)).dump_python(result, mode="json", exclude=UNSAVED, warnings=False)
    notices = [{"code": each.code, "values": each.values} for each in map(as_notice, result.warnings)]
    return {"format_version": FORMAT_VERSION, **content, "notices": notices}


def result_schema() -> dict[str, Any]:
    """The JSON Schema of what ``result_content`` gives."""
    schema = adapter(Result).json_schema(mode="serialization")
    notice = {"type": "object", "properties": {"code": {"type": "string"}, "values": {"type": "object"}}}
    for kind in (CephResult, TeethResult):
        own = schema["$defs"][kind.__name__]["properties"]
        own |= {"format_version": {"const": FORMAT_VERSION}, "notices": {"type": "array", "items": notice}}
        for name in UNSAVED & own.keys():
            del own[name]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A monai_dental result", **schema}


def write_result(result: Result, path: Path) -> None:
    write_json(result_content(result), path)


def is_result(path: Path) -> bool:
    """Whether a file is the JSON of one image's result, edited or not. Its fields may have been sorted."""
    data = _ours(path)
    return (b'"landmarks"' in data or b'"teeth"' in data) and b'"image"' in data and not _OF_SEVERAL.search(data)


def is_report(path: Path) -> bool:
    """Whether a file is the JSON of a comparison or a case."""
    return bool(_OF_SEVERAL.search(_ours(path)))


def _ours(path: Path) -> bytes:
    """A file's content if it may be one of our JSONs, and else nothing."""
    with suppress(OSError):
        if path.name.endswith(".json") and path.is_file() and path.stat().st_size < 1e7:
            return data if b'"format_version"' in (data := path.read_bytes()) else b""
    return b""


def read_result(path: str | PathLike[str]) -> Result:
    """Read a result that ``save`` or a command wrote as JSON. The mask of a teeth result is a file of its own."""
    with reading(Path(path), "a result"):
        return parse_result(json.loads(Path(path).read_bytes()))


def stored_result(path: Path) -> Result | None:
    """The result in a file, if it is one of our JSONs and can be read."""
    with suppress(InputError):
        return read_result(path) if is_result(path) else None
    return None


def parse_result(content: dict[str, Any]) -> Result:
    """A result from its JSON, which a person may have edited, or typed with no more than the landmarks."""
    if float(content.get("format_version", FORMAT_VERSION)) > FORMAT_VERSION:
        raise InputError(f"it has format version {content['format_version']}; upgrade monai_dental to read it")
    fields: dict[str, Any] = {"model": None} | {
        key: value for key, value in _stated(content).items() if key not in UNSAVED
    }
    fields["image"] = parse_image(fields.get("image", {}))
    result = _teeth(fields) if "teeth" in fields else _film(fields)
    if len(notices := fields.get("notices", ())) != len(result.warnings):
        return result
    coded = zip(notices, result.warnings, strict=True)
    return replace(result, warnings=tuple(Notice(each["code"], text, **each["values"]) for each, text in coded))


def _stated(content: Any) -> Any:
    """Without the nulls, which stand for each field's default."""
    if isinstance(content, dict):
        return {key: _stated(value) for key, value in content.items() if value is not None}
    return list(map(_stated, content)) if isinstance(content, list) else content


def _film(fields: dict[str, Any]) -> CephResult:
    placed = [{"name": each["id"]} | each for each in fields["landmarks"] if each.keys() & {"x", "y"}]
    result = parse(CephResult, fields | {"landmarks": placed, "sex": fields.get("sex") or None})
    landmarks = tuple(
        each.as_a_persons() if each.proposed and not each.is_at(each.proposed) else each for each in result.landmarks
    )
    corrected = result.corrected or any(each.placed_by is Placer.PERSON for each in landmarks)
    return replace(result, landmarks=landmarks, corrected=corrected)


def _teeth(fields: dict[str, Any]) -> TeethResult:
    """A result that was stored without statuses gave a person's teeth a confidence of 1."""
    changed = {"status": Status.CHANGED} if fields.get("corrected") else {}
    teeth = [(changed if each["confidence"] == 1 else {}) | each for each in fields["teeth"]]
    return parse(TeethResult, fields | {"teeth": teeth})


def parse_image(fields: dict[str, Any]) -> ImageInfo:
    info = parse(ImageInfo, _stated(fields | {"spacing_mm": None, "spacing_source": None}))
    calibrated = info.calibrated(fields.get("spacing_mm"), source=fields.get("spacing_source") or "user")
    return replace(calibrated, life_size=calibrated.life_size or info.life_size)
