"""Results as JSON."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

from monai_dental.anatomy.images import ImageInfo
from monai_dental.anatomy.patients import Patient, Sex
from monai_dental.anatomy.results import (
    Analysis,
    CephResult,
    Comparison,
    Conclusion,
    Corrections,
    Landmark,
    Measurement,
    ModelInfo,
    Placer,
    Result,
    TeethResult,
    Tooth,
    Unit,
)
from monai_dental.anatomy.teeth import Dentition, Jaw, Jaws, PhotoView
from monai_dental.errors import InputError
from monai_dental.io.files import reading, replacing

FORMAT_VERSION = 1
_OF_SEVERAL = re.compile(rb'"(superimpositions|visits)":')


def result_content(result: Result) -> dict[str, Any]:
    unsaved: dict[str, Any] = dict.fromkeys(
        result.__dataclass_fields__.keys() & {"mask", "image_path", "picture", "notation"}
    )
    content = asdict(replace(result, **unsaved))
    return {"format_version": FORMAT_VERSION} | {key: value for key, value in content.items() if key not in unsaved}


def write_result(result: Result, path: Path) -> None:
    write_json(result_content(result), path)


def write_json(content: dict[str, Any], path: Path) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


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


def parse_result(content: dict[str, Any]) -> Result:
    """A result from its JSON, which a person may have edited, or typed with no more than the landmarks."""
    if float(content.get("format_version", FORMAT_VERSION)) > FORMAT_VERSION:
        raise InputError(f"it has format version {content['format_version']}; upgrade monai_dental to read it")
    image, warnings = parse_image(content.get("image") or {}), tuple(content.get("warnings") or ())
    model = _build(ModelInfo, content["model"]) if content.get("model") else None
    common: dict[str, Any] = {name: content.get(name) for name in ("uncertainty", "refusal")}
    common["patient"] = _build(Patient, content["patient"]) if content.get("patient") else None
    common["corrected"] = content.get("corrected") is True
    if "teeth" in content:
        teeth = tuple(_build(Tooth, tooth) for tooth in content["teeth"])
        jaw = Jaws.BOTH if content["jaw"] == Jaws.BOTH else Jaw(content["jaw"])
        view = jaw, content["mirrored"], content["quarter_turns"]
        common |= {name: content.get(name) for name in ("midline_shift", "overbite")}
        kinds = {"view": PhotoView, "dentition": Dentition}
        common |= {name: kind(content[name]) for name, kind in kinds.items() if content.get(name)}
        return TeethResult(image, _build(ModelInfo, content["model"]), *view, teeth, warnings, **common)
    landmarks = tuple(_landmark(each) for each in content["landmarks"] if (each["x"], each["y"]) != (None, None))
    common["corrected"] |= any(each.placed_by is Placer.PERSON for each in landmarks)
    return CephResult(
        image,
        model,
        landmarks,
        tuple(_build(Measurement, each | {"unit": Unit(each["unit"])}) for each in content.get("measurements") or ()),
        tuple(
            _build(Analysis, {**each, "comparisons": [_build(Comparison, row) for row in each["comparisons"]]})
            for each in content.get("analyses") or ()
        ),
        {sex.value: sex for sex in Sex}.get(content.get("sex") or "", content.get("sex")),
        _build(Corrections, content.get("corrections") or {}),
        warnings,
        summary=tuple(_build(Conclusion, each) for each in content.get("summary") or ()),
        outside=tuple(map(str, content.get("outside") or ())),
        **common,
    )


def _landmark(fields: dict[str, Any]) -> Landmark:
    id_, radius = str(fields["id"]), fields.get("radius95")
    typed = {"id": id_, "x": float(fields["x"]), "y": float(fields["y"]), "radius95": radius and float(radius)}
    typed["placed_by"] = fields.get("placed_by") and Placer(fields["placed_by"])
    landmark = _build(Landmark, {"name": id_, **fields, **typed, "doubtful": fields.get("doubtful") is True})
    return landmark.as_a_persons() if landmark.proposed and not landmark.is_at(landmark.proposed) else landmark


def parse_image(fields: dict[str, Any]) -> ImageInfo:
    typed = {side: fields.get(side) and int(fields[side]) for side in ("width", "height")}
    typed |= {"pixel_aspect": float(fields.get("pixel_aspect") or 1), "spacing_mm": None, "spacing_source": None}
    typed["placement"] = fields.get("placement") and tuple(map(tuple, fields["placement"]))
    info = _build(ImageInfo, fields | typed)
    info = info.calibrated(fields.get("spacing_mm"), source=fields.get("spacing_source") or "user")
    return replace(info, life_size=info.life_size or fields.get("life_size") is True)


def _build(kind: Any, values: dict[str, Any]) -> Any:
    """A dataclass from those of a JSON object's fields that it knows."""
    known = {key: value for key, value in values.items() if key in kind.__dataclass_fields__}
    return kind(**{key: tuple(value) if isinstance(value, list) else value for key, value in known.items()})
