"""Where the releases' files are, and how to compare with them."""

import json
import math
from contextlib import contextmanager
from pathlib import Path

FIXTURES = Path(__file__).with_name("fixtures")
#: Each release's folder in those.
RELEASES = {"0.1.0": Path(), "0.2.0": Path("0.2.0")}
#: Fields that each version works out afresh: sentences, norms and calibrated intervals.
ANALYSED = {"warnings", "analyses", "summary", "interval95", "within_error"}


def files_with_paths(folder):
    """The stored files that hold absolute paths. In the fixtures, those begin with ``FOLDER``."""
    return [*folder.rglob("served.json"), *folder.rglob(".monai-dental/*")]


def read_json(path):
    return json.loads(Path(path).read_bytes())


@contextmanager
def edit_json(path):
    yield (content := read_json(path))
    path.write_text(json.dumps(content, indent=1))


def lenient(bundle):
    """The tiny landmark model doubts every image, and ``evaluate`` cannot force it."""
    with edit_json(bundle / "configs" / "inference.json") as config:
        if "landmarks" in config:
            config["postprocessing"]["refuse_above"], config["inferer"]["search_above"] = 99, None
    return bundle


def differences(found, stored, within=0.0, free=(), where=""):
    """A line for each stored value that is missing or has changed. Keys and measurements may have been added.

    Args:
        within: how far a number may be off.
        free: keys that must be there, whatever their values.
    """
    if where.endswith(("/measurements", "/changes")) and all("id" in each for each in stored):
        found, stored = ({each["id"]: each for each in rows} for rows in (found, stored))
        free = (*free, "nasolabial")  # CHANGELOG.md tells of its new formula.
    if isinstance(stored, dict) and isinstance(found, dict):
        lines = [f"{where}/{key} is missing" for key in stored if key not in found]
        shared = [key for key in stored if key in found and key not in free]
    elif isinstance(stored, list) and isinstance(found, list | tuple) and len(found) == len(stored):
        lines, shared = [], range(len(stored))
    else:
        numbers = {type(found), type(stored)} <= {int, float}
        same = math.isclose(found, stored, abs_tol=within) if numbers else found == stored
        return [] if same else [f"{where} is {found!r}, and was {stored!r}"]
    return lines + [
        line for key in shared for line in differences(found[key], stored[key], within, free, f"{where}/{key}")
    ]


def points(result):
    """The landmarks of a result or of its JSON."""
    landmarks = result["landmarks"] if isinstance(result, dict) else map(vars, result.landmarks)
    return {each["id"]: [each["x"], each["y"]] for each in landmarks}
