"""The app's decisions, without a server."""

import asyncio
import base64
import hashlib
import tarfile
from unittest.mock import MagicMock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monai_dental import InputError
from monai_dental.cli.options import require_extra
from monai_dental.io.files import file_name
from monai_dental.io.typed_json import write_json
from monai_dental.label.learning import strategies
from monai_dental.label.learning.judging import objection
from monai_dental.label.learning.trainer import assign_roles
from monai_dental.label.learning.tuning import landmark_settings
from monai_dental.label.options import Options
from monai_dental.label.serving.clicks import ClickOutline
from monai_dental.label.serving.served import ServedModel
from monai_dental.records.damage import Damage
from monai_dental.records.workspace import Workspace
from monai_dental.tasks import get_task
from monai_dental.tasks.ceph_scoring import known_errors
from monai_dental.tasks.scoring import Performance
from monai_dental.tasks.teeth_scoring import known_mask
from monai_dental.web import ohif
from monai_dental.web.guard import Guard
from monai_dental.web.ohif import install_ohif
from tests.generated import write_labelme
from tests.label.studies import quick_bundle


@given(st.lists(st.sets(st.text("abcdef", min_size=3), min_size=5, max_size=30), min_size=1, max_size=4))
def test_a_patient_never_changes_sides(batches):
    patients, roles = set(), {}
    for batch in batches:
        patients |= batch
        earlier, roles = roles, assign_roles(patients, roles)
        assert earlier.items() <= roles.items()
        assert list(roles.values()).count("validation") == max(2, round(len(patients) / 5))


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (Performance(2), Performance(1.9), None),
        (Performance(2), Performance(2), "no better"),
        (Performance(2), Performance(float("nan")), "no better"),
        (Performance(2), Performance(1, refused=1), "refuses"),
        (Performance(60, refused=2), Performance(20, refused=2), None),
        (Performance(60), Performance(50), "still far"),
        (Performance(2), Performance(2.05, added={"Co": 3}), None),
        (Performance(2), Performance(2.5, added={"Co": 3}), "no better"),
        (Performance(2), Performance(1, added={"Co": 30}), "not learnt Co"),
    ],
)
def test_what_keeps_a_new_model_from_being_served(before, after, reason):
    found = objection(before, after, gross=10)
    assert found is None if reason is None else reason in found


def test_a_landmark_is_added_once_enough_labels_have_it(tmp_path):
    def cases(*labels):
        for ids in labels:
            write_labelme(tmp_path / f"{ids}.json", [(id_, (1, 1)) for id_ in ids.split()])
        return [{"label": tmp_path / f"{ids}.json"} for ids in labels]

    datalist = {"training": cases("S Co Pn UIA", "S Co Pn UIA", "S Co Pn"), "validation": cases("S Co UIA")}
    assert landmark_settings({"landmarks": ["S"]}, datalist)["landmarks"] == ["S", "Co"]


def test_a_lease_ends(monkeypatch):
    monkeypatch.setattr(strategies, "LEASE_SECONDS", 0)
    leases = strategies.Leases()
    assert leases.take(["a"], "one") == leases.take(["a"], "two") == "a"


def test_the_served_version_outlasts_the_server_and_one_with_another_bundle(teeth, tmp_path):
    first, second, tuned = (quick_bundle(teeth.root, tmp_path / name) for name in ("first", "second", "models/v1"))
    write_json({"version": 1}, tuned / "report.json")

    def start(bundle):
        return ServedModel(Workspace(tmp_path, single=True), Options(get_task("teeth"), bundle), Damage())

    start(first).serve(1)
    assert [start(bundle).current.model.root for bundle in (second, first, None)] == [second, tuned, tuned]


def test_an_image_is_embedded_once(monkeypatch):
    monkeypatch.setattr(ClickOutline, "_embed", embed := MagicMock(side_effect=lambda *_: object()))
    clicks = ClickOutline(MagicMock(), "unused")
    assert clicks.embed("a", 1) is clicks.embed("a", 1) is not clicks.embed("a", 2)
    assert embed.call_count == 2


@pytest.mark.parametrize(("open_to_all", "status"), [(False, 403), (True, 200)])
def test_another_computer_needs_the_flag(open_to_all, status):
    async def inner(scope, receive, send):
        await send({"type": "http.response.start", "status": 200, "headers": []})

    async def send(message):
        sent.append(message)

    sent, headers = [], [(b"host", b"localhost")]
    scope = {"type": "http", "method": "GET", "path": "/", "client": ("192.0.2.1", 1), "headers": headers}
    asyncio.run(Guard(inner, lambda: open_to_all)(scope, None, send))
    assert sent[0]["status"] == status


@given(st.text(), st.text())
def test_any_id_has_a_plain_file_name_of_its_own(one, other):
    assert file_name(one).replace("_", "").replace("-", "").isalnum()
    assert (file_name(one).lower() == file_name(other).lower()) == (one == other)


def test_a_workspace_of_another_task_or_a_later_release_is_refused(tmp_path):
    Workspace(tmp_path / "a", single=True).open("ceph", Damage()).release()
    write_json({"format_version": 3, "task": "teeth"}, tmp_path / "b" / "workspace.json")
    for name, cause in (("a", "is for ceph"), ("b", "upgrade")):
        with pytest.raises(InputError, match=cause):
            Workspace(tmp_path / name, single=True).open("teeth", Damage())


@pytest.mark.parametrize(
    "conf",
    [
        {},
        {"task": "ceph", "spaceing": "1"},
        {"task": "ceph", "spacing": "0"},
        {"task": "ceph", "auto": "?"},
        {"task": "ceph", "query": "Day=1"},
    ],
)
def test_wrong_settings_are_refused(conf):
    with pytest.raises(InputError):
        Options.from_conf(conf)


def test_only_the_pinned_ohif_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "other.tgz").write_text("other")
    with pytest.raises(InputError, match="checksum"):
        install_ohif(tmp_path / "other.tgz")
    assert not list((tmp_path / "monai_dental").iterdir())


def test_ohif_is_unpacked_by_a_python_whose_tarfile_has_no_filter(tmp_path, monkeypatch):
    for name in ("package.json", "dist/index.html", "dist/assets/a.js"):
        write_json(name, tmp_path / "package" / name)
    with tarfile.open(package := tmp_path / "app.tgz", "w:gz") as archive:
        archive.add(tmp_path / "package", "package")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(ohif, "_SHA512", base64.b64encode(hashlib.sha512(package.read_bytes()).digest()).decode())
    for method in ("extract", "extractall"):
        monkeypatch.delattr(tarfile.TarFile, method)
    folder = install_ohif(package)
    files = {path.relative_to(folder).as_posix(): path.read_text().strip() for path in folder.rglob("*.*")}
    assert files == {"index.html": '"dist/index.html"', "assets/a.js": '"dist/assets/a.js"'}


def test_the_label_extra_is_not_offered_to_a_python_that_cannot_have_it(monkeypatch):
    monkeypatch.setattr("monai_dental.cli.options.sys", MagicMock(version_info=(3, 13, 0)))
    with pytest.raises(InputError, match=r"only on Python 3\.11 and 3\.12"):
        require_extra("label", "a_missing_module")


@pytest.mark.parametrize("rater", ["fixes large errors", "fixes flagged points", "fixes everything"])
def test_a_model_is_not_judged_by_its_likeness_to_the_points_that_were_left(rater):
    rng, accepted = np.random.default_rng(0), {0.9: 0, 1.1: 0}
    for ratio in [*accepted] * 50:
        sigma = rng.lognormal(0, 0.5, 20 * 19)
        old, other = sigma * (rng.normal(size=(2, len(sigma), 2)) @ (1, 1j))
        new, flagged = ratio * (0.95 * old + np.sqrt(1 - 0.95**2) * other), sigma > 1.7
        placed = {"fixes large errors": abs(old) > 2, "fixes flagged points": flagged}.get(rater, sigma > 0)
        before, after = (known_errors(abs(each - old * ~placed), placed, flagged).mean() for each in (old, new))
        accepted[ratio] += objection(Performance(before), Performance(after), gross=10) is None
    assert accepted[0.9] >= 45
    assert accepted[1.1] <= 5


def row_of_teeth(shifts):
    """Eight teeth, each 100 pixels wide, and off its true place by so many pixels."""
    mask = np.zeros((8, 300), np.uint8)
    for row, shift in enumerate(np.round(shifts).astype(int).clip(-99, 99)):
        mask[row, 100 + shift : 200 + shift] = 11 + row
    return mask


@pytest.mark.parametrize("fixes_beyond", [14, 0])
def test_a_model_is_not_judged_by_its_likeness_to_the_teeth_that_were_left(fixes_beyond):
    rng, accepted = np.random.default_rng(0), {0.8: 0, 1.2: 0}
    for ratio in [*accepted] * 20:
        old, other = rng.normal(0, 10, (2, 10, 8))
        new, errors = ratio * (0.95 * old + np.sqrt(1 - 0.95**2) * other), np.zeros(2)
        for shifts, left in zip(np.stack([old, new], 1), abs(old) < fixes_beyond, strict=True):
            label = row_of_teeth(shifts[0] * left)
            errors += [
                (known_mask(row_of_teeth(each), label, 11 + left.nonzero()[0]) != label).sum() for each in shifts
            ]
        accepted[ratio] += errors[1] < errors[0]
    assert accepted[0.8] >= 18
    assert accepted[1.2] <= 2


def test_an_image_is_as_novel_as_it_is_far_from_the_nearest_labelled_one():
    assert [strategies.novelty(looks, [(0, 0), (90, 90)]) for looks in ((0, 0), (80, 100), ())] == [0, 10, 1]
    assert strategies.novelty((5, 5), []) == 1


def test_chance_gives_a_refused_image_last():
    causes, scores, datastore = {"film": None, "another": None, "photo": "it is no film"}, MagicMock(), MagicMock()
    datastore.studies.images.return_value, datastore.get_unlabeled_images.return_value = causes, list(causes)
    scores.known = lambda cause: MagicMock(cause=cause)
    first = {strategies.RandomStrategy(strategies.Leases(), scores)({}, datastore)["id"] for _ in range(60)}
    assert first == {"film", "another"}
