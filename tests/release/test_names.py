"""The released names still take their arguments, and the commands their flags."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

from tests.release import values
from tests.release.programs import run

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

_SUBPACKAGES = ("data", "handlers", "inferers", "losses", "metrics", "networks", "postprocessing", "transforms")
_COMMANDS = "ceph teeth analyze train evaluate export render serve upload install-ohif demo"
_BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def parameters(function):
    """The name, kind and default of each. An optional one whose default is no plain value has ``...``."""

    def default(value):
        return repr(value) if isinstance(value, str | int | float | tuple | None) else "..."

    return [
        [each.name, each.kind.name, None if each.default is each.empty else default(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def exported():
    """Each exported name, and the methods that the package itself gives it."""
    for module in ("monai_dental", *(f"monai_dental.{name}" for name in _SUBPACKAGES)):
        for name in import_module(module).__all__:
            yield f"{module}:{name}"
            for method, value in inspect.getmembers(getattr(import_module(module), name), inspect.isroutine):
                ours = (getattr(value, "__module__", None) or "").startswith("monai_dental")
                if ours and (method == "__call__" or not method.startswith("_")):
                    yield f"{module}:{name}.{method}"


def look_up(name):
    module, _, attributes = name.partition(":")
    found = import_module(module)
    for attribute in attributes.split("."):
        found = getattr(found, attribute)
    return found


def broken_calls(now, released):
    """The parameters for which a call that the release took would now fail, or mean something else."""
    by_name, known = {each[0]: each for each in now}, {each[0] for each in released}
    for index, (name, kind, default) in enumerate(released):
        if kind.startswith("VAR"):
            kept = any(each[1] == kind for each in now)
        else:
            in_place = kind not in _BY_POSITION or [each[:2] for each in now[index : index + 1]] == [[name, kind]]
            kept = in_place and name in by_name and default in (None, by_name[name][2])
        if not kept:
            yield name
    yield from (name for name, kind, default in now if not (name in known or default or kind.startswith("VAR")))


@pytest.fixture
def signatures():
    now = {name: parameters(look_up(name)) for name in exported()} if values.recording else None
    return values.as_released("signatures", now)


def test_every_name_takes_the_released_arguments(signatures):
    broken = {name: list(broken_calls(parameters(look_up(name)), each)) for name, each in signatures.items()}
    assert {name: each for name, each in broken.items() if each} == {}


@pytest.mark.parametrize(
    ("now", "broken"),
    [
        (lambda a, b=1, new=2, *, c=3, other=4: 0, []),
        (lambda a=0, b=1, c=3: 0, []),
        (lambda a, *, c=3: 0, ["b"]),
        (lambda b=1, a=0, *, c=3: 0, ["a", "b"]),
        (lambda a, new=2, b=1, *, c=3: 0, ["b"]),
        (lambda a, *, b=1, c=3: 0, ["b"]),
        (lambda a, b=2, *, c: 0, ["b", "c"]),
        (lambda a, b=1, *, c=3, new: 0, ["new"]),
    ],
)
def test_only_optional_arguments_may_be_added(now, broken):
    assert list(broken_calls(parameters(now), parameters(lambda a, b=1, *, c=3: 0))) == broken


def test_every_flag_is_still_offered(pinned, capsys):
    flags = {}
    for command in ("", *_COMMANDS.split()):
        assert run(*command.split(), "--help") == 0
        flags[command] = values.keys(re.findall(r"(?m)(?:^  |, )(--?[a-z][\w-]*)", capsys.readouterr().out))
    pinned(flags)


def test_these_tests_use_every_name_and_flag_and_no_deeper_module(signatures):
    text = "".join(path.read_text() for path in Path(__file__).parent.glob("*.py"))
    flags = values.read_json(values.FIXTURES / "values" / "every_flag_is_still_offered.json")
    wanted = {name.partition(":")[2].partition(".")[0] for name in signatures}.union(*flags.values())
    assert wanted - set(re.findall(r"[\w-]+", text)) == set()
    assert set(re.findall(r"(?:from|import) monai_dental\.([\w.]+)", text)) <= set(_SUBPACKAGES)
    assert run("-h") == 0
