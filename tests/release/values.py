"""Values in a form that can be stored, and their comparison with those that the release gave."""

import csv
import dataclasses
import json
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch

FIXTURES = Path(__file__).with_name("fixtures")
#: Only ``record.py`` sets this.
recording = False
ANY = "*"

#: How far a value under one of these keys may be off. They are rounded, or count pixels that lie on an edge.
_SLACK = {
    **dict.fromkeys(("x", "y", "radius95", "value", "centroid", "position", "mask", "positions"), 0.11),
    **dict.fromkeys(("confidence", "uncertainty", "entropy"), 0.011),
    **{"area_px": 8, "centroid_x": 0.11, "centroid_y": 0.11},
}
#: And for a shipped model, whose weights and averaging may improve. It must still find the same things.
SHIPPED = _SLACK | {
    **dict.fromkeys(("x", "y", "radius95", "value", "mask"), 0.6),
    **dict.fromkeys(("confidence", "uncertainty", "z"), 0.3),
    **{"area_px": 250, "centroid": 3, "centroid_x": 3, "centroid_y": 3},
    "doubtful": math.inf,
}


def plain(value):
    """As JSON holds it. A large array becomes its shape, and the means of bands of its rows and of its columns."""
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, torch.Tensor | np.ndarray | np.generic):
        array = np.asarray(value.detach() if isinstance(value, torch.Tensor) else value, dtype=float)
        if array.size <= 64:
            return plain(array.tolist())
        bands = [band.mean() for each in (array, array.T) for band in np.array_split(each.ravel(), 7)]
        return {"shape": str(array.shape), "bands": plain(bands), "deviation": plain(array.std())}
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else str(value)
    return value.name if isinstance(value, Path) else value


def differences(found, released, slack=0.002, where="", slacks=_SLACK):
    """A line for each released value that is missing or has changed. Keys may have been added.

    ``ANY`` stands for a value that must be there, and is free to change.
    """
    if released == ANY or slack == math.inf:
        return
    if isinstance(released, dict) and isinstance(found, dict):
        for key, each in released.items():
            if key == "interval95" and each and found.get(key):  # Their widths follow each calibration.
                yield from differences(found[key], [ANY, ANY], where=f"{where}/{key}")
            elif key in found:
                yield from differences(found[key], each, max(slack, slacks.get(key, 0)), f"{where}/{key}", slacks)
            else:
                yield f"{where}/{key} is missing"
    elif isinstance(released, list) and isinstance(found, list) and len(found) == len(released):
        for index, pair in enumerate(zip(found, released, strict=True)):
            yield from differences(*pair, slack, f"{where}/{index}", slacks)
    elif {type(found), type(released)} <= {int, float}:
        if not math.isclose(found, released, rel_tol=1e-4, abs_tol=slack):
            yield f"{where} is {found}, and was {released}"
    elif found != released:
        yield f"{where} is {found!r}, and was {released!r}"


def as_released(name, values):
    """What the release gave in place of these values."""
    path = FIXTURES / "values" / f"{name}.json"
    if recording:
        path.parent.mkdir(exist_ok=True)
        lines = (f"{json.dumps(key)}: {json.dumps(each)}" for key, each in values.items())
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return read_json(path)


def read_json(path):
    return json.loads(path.read_bytes())


def read_table(path):
    """A CSV's rows, with numbers as such and without the warnings' wording."""

    def cell(heading, text):
        try:
            return {"value": float(text)} if heading.endswith(")") else float(text)
        except ValueError:
            return ANY if heading == "warnings" else text

    return [
        {key: cell(key, text) for key, text in row.items()}
        for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())
    ]


def promised(result):
    """A result or its JSON, less what may change: sentences, the model's name and version, and some norms.

    Measurements and analyses go by their ids, since there may come to be more.
    """
    content = plain(result)
    content |= {"warnings": isinstance(content["warnings"], list), "refusal": content["refusal"] is not None}
    content["model"] = content["model"] and keys(content["model"])
    if content["uncertainty"] is None:  # An analysis may pass on that of the result that it read.
        content["uncertainty"] = ANY
    if "analyses" in content:
        content["measurements"] = {each["id"]: each for each in content["measurements"]}
        content["analyses"] = {each["name"]: each for each in content["analyses"]}
        for name, analysis in content["analyses"].items():
            analysis["population"] = bool(analysis["population"])
            analysis["comparisons"] = {
                row["id"]: keys(row) if name == "McNamara" or (name, row["id"]) == ("Downs", "FMA") else row
                for row in analysis["comparisons"]
            }
    return content


def keys(names):
    return dict.fromkeys(names, ANY)


def kinds(content):
    """An object's fields with the kinds of their values, for those that differ from run to run."""
    return {key: type(value).__name__ for key, value in content.items()}
