"""A correction belongs to an image's pixels, wherever they go."""

import cProfile
import json
import os
import random
import shutil
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import PIL.Image
import pytest

from monai_dental.records import index
from tests.generated import HEAD
from tests.records.clinics import reviewing, write_image, x_of

MODELS = HEAD["A"][0]


class Killed(BaseException):
    pass


def kill_at(step, monkeypatch):
    """End the program at one of its next writes, with no clearing up."""
    steps = iter(range(100))

    def before(function):
        def run(*arguments):
            if next(steps) >= step:
                monkeypatch.setattr(shutil, "rmtree", lambda *_, **__: None)
                raise Killed
            return function(*arguments)

        return run

    monkeypatch.setattr(os, "fsync", before(os.fsync))
    monkeypatch.setattr(os, "replace", before(os.replace))


@pytest.mark.parametrize("seed", range(4))
def test_no_acknowledged_correction_is_lost_or_lands_on_another_image(seed, clinic, command, tmp_path):
    rng, names = random.Random(seed), (f"n{number}" for number in range(1000))
    holds = {f"{folder}/ceph.bmp": number for number, folder in enumerate(("a/before", "a/after", "b/before"))}
    possible = {number: {MODELS} for number in range(100)}
    for name, number in holds.items():
        os.utime(write_image(clinic / name, number), (1e9, 1e9))
    server = ExitStack()
    page = server.enter_context(reviewing(clinic))

    for _ in range(30):
        name, action = (
            rng.choice(sorted(holds)),
            rng.choice(["rename", "copy", "resave", "replace", "swap", "save", "save", "edit", "kill", "move"]),
        )
        new, x = f"{rng.choice('abc')}/{next(names)}", rng.randrange(1000, 1300) / 10
        (clinic / new).parent.mkdir(exist_ok=True)
        if action == "rename":
            holds[new := new + Path(name).suffix] = holds.pop(name)
            (clinic / name).rename(clinic / new)
        elif action in ("copy", "resave"):
            holds[new := new + (".png" if action == "resave" else Path(name).suffix)] = holds[name]
            PIL.Image.open(clinic / name).convert("RGB").save(clinic / new) if action == "resave" else shutil.copy2(
                clinic / name, clinic / new
            )
        elif action == "replace":  # By another image of the same size and time.
            holds[name] = rng.randrange(6)
            time.sleep(0.01)
            os.utime(write_image(clinic / name, holds[name]), (1e9, 1e9))
        elif action == "swap":
            other = rng.choice([each for each in sorted(holds) if Path(each).suffix == Path(name).suffix])
            for old, to in ((name, new), (other, name), (new, other)) if other != name else ():
                (clinic / old).rename(clinic / to)
            holds[name], holds[other] = holds[other], holds[name]
        elif action == "save":
            page.move(name, x)
            possible[holds[name]] = {x}
        elif action == "edit":
            assert command("ceph", clinic / name, "-o", clinic / "results" / new, "--formats", "json")[0] == 0
            (path,) = (clinic / "results" / new).glob("*.json")
            content = json.loads(path.read_text())
            next(each for each in content["landmarks"] if each["id"] == "A")["x"] = x
            path.write_text(json.dumps(content))
            possible[holds[name]] = {x}
        else:
            if action == "kill":
                page.open(name)
                possible[holds[name]] |= {x}
                with pytest.MonkeyPatch.context() as patch, suppress(Killed, BaseExceptionGroup):
                    kill_at(rng.randrange(8), patch)
                    page.move(name, x)
                    possible[holds[name]] = {x}
            server.close()
            if action == "move":  # As to another disk, where every file is a new one.
                clinic, old = shutil.copytree(clinic, tmp_path / next(names), copy_function=shutil.copy), clinic
                shutil.rmtree(old)
            page = server.enter_context(reviewing(clinic))
            assert list(clinic.glob("monai-dental/ceph/**/.partial-*")) == []
        for each in holds:
            found = page.x(each)
            assert found in possible[holds[each]], (action, name, each)
            possible[holds[each]] = {found}
    server.close()

    for number, name in enumerate(holds):
        assert command("ceph", clinic / name, "-o", tmp_path / f"out{number}", "--formats", "json")[0] == 0
        assert {x_of(json.loads(next((tmp_path / f"out{number}").glob("*.json")).read_text()))} == possible[holds[name]]


def test_a_save_finds_its_image_after_a_rename_and_is_refused_after_a_replacement(clinic):
    write_image(clinic / "a.bmp", 0)
    with reviewing(clinic) as page:
        opened = page.open("a.bmp")
        (clinic / "a.bmp").rename(clinic / "b.bmp")
        write_image(clinic / "a.bmp", 1)
        assert page.save(opened).json()["image"] == "b"
        assert {file: row["state"] == "saved" for file, row in page.rows().items()} == {"a.bmp": False, "b.bmp": True}
        opened = page.open("a.bmp")
        assert page.send("GET", "/datastore/image", image="a").status_code == 200
        write_image(clinic / "a.bmp", 2)
        assert "file has changed" in page.save(opened).text
        points = json.dumps({"landmarks": [{"id": id_, "x": x, "y": y} for id_, (x, y) in HEAD.items()]})
        sent = page.client.put("/datastore/label?image=a", files={"label": ("a.json", points)})
        assert (sent.status_code, page.rows()["a.bmp"]["state"] == "saved") == (409, False)


def test_a_workspace_above_or_below_the_folder_counts(clinic):
    write_image(clinic / "ana" / "a.png", 0)
    with reviewing(clinic / "ana") as page:
        page.move("a.png", 101)
    with reviewing(clinic) as page:
        assert page.x("ana/a.png") == 101
        page.move("ana/a.png", 102)
    with reviewing(clinic / "ana") as page:
        assert (page.x("a.png"), len(page.at("a.png", "GET", "versions").json())) == (102, 2)


def test_a_second_start_reads_no_unchanged_image(clinic, tmp_path, monkeypatch):
    for number in range(5):
        write_image(clinic / f"{number}.png", number, photo=number % 2)
    with reviewing(clinic) as page:
        page.move("0.png", 101)
        for file in page.rows():
            page.open(file)
        before = page.rows()
    clinic = clinic.rename(tmp_path / "renamed")
    opened, plain = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, *rest, **more: (opened.append(path), plain(path, *rest, **more))[1])
    with reviewing(clinic) as page:
        assert page.rows() == before
    assert [path for path in opened if path.parent == clinic] == []

    (clinic / "0.png").rename(clinic / "other.png")
    monkeypatch.setattr(index, "read_image", None)
    with reviewing(clinic) as page:
        assert page.rows()["other.png"]["state"] == "saved"


@pytest.mark.slow
def test_ten_times_the_images_take_at_most_twelve_times_the_work_to_list(tmp_path):
    """Calls are counted, since seconds vary with the load. benchmarks/review_latency.py has those."""

    def calls(count):
        folder = tmp_path / str(count)
        for number in range(count):
            (folder / str(number // 10)).mkdir(parents=True, exist_ok=True)
            PIL.Image.new("RGB", (8, 8), number).save(folder / str(number // 10) / f"{number}.bmp")
        (manifest := tmp_path / "list.csv").write_text(
            "file,patient\n" + "".join(f"{n // 10}/{n}.bmp,P{n // 10}\n" for n in range(count))
        )
        with reviewing(folder, manifest=manifest) as page:
            assert len(page.listing()["patients"]) == count // 10
            with cProfile.Profile() as profile:
                page.clinic.listing.content()
            return sum(each.callcount for each in profile.getstats())

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("monai_dental.label.storage.likely_task", lambda _: "ceph")
        assert calls(5000) <= 12 * calls(500)
