"""The whole loop on a real server, through MONAI Label's own client."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Thread

import numpy as np
import psutil
import pytest
import requests
from monailabel.client.client import MONAILabelClientException

from monai_dental import read_result, save
from monai_dental.io.teeth.labelmaps import read_labelmap
from monai_dental.io.teeth.masks import write_mask
from tests.generated import positions, write_labelme
from tests.label.servers import Server, until
from tests.label.studies import quick_bundle, write_variants


def error(server, truth):
    """Of the served model, in pixels or as a share of the teeth's pixels."""
    path, result = server.client().infer(server.task, truth.image_path.stem, {})
    if server.task == "teeth":
        return (read_labelmap(Path(path), truth.image) != truth.mask).sum() / (truth.mask > 0).sum()
    return np.linalg.norm([(each["x"], each["y"]) for each in result["landmarks"]] - positions(truth), axis=1).mean()


def wrong_label(truth, path, rng):
    if hasattr(truth, "mask"):
        teeth, numbers = [tooth.fdi for tooth in truth.teeth], np.zeros(49, np.uint8)
        numbers[teeth] = rng.permutation(teeth)
        write_mask(numbers[truth.mask], path.with_suffix(".png"))
        return path.with_suffix(".png")
    points = zip((each.id for each in truth.landmarks), rng.permutation(positions(truth)).tolist(), strict=True)
    write_labelme(path.with_suffix(".json"), points, (truth.image.width, truth.image.height))
    return path.with_suffix(".json")


@pytest.mark.parametrize(("task", "demo"), [("ceph", "film"), ("teeth", "arch")])
def test_a_better_model_is_served_and_a_worse_one_is_not(task, demo, request, command, tmp_path):
    shipped = request.getfixturevalue(task)
    teacher = type(shipped)(quick_bundle(shipped.root, tmp_path / "teacher"), "cpu")
    truths = {
        path.stem: teacher.predict(path) for path in write_variants(request.getfixturevalue(demo), tmp_path / "in", 7)
    }
    poor = quick_bundle(shipped.root, tmp_path / "poor", spoil=True)
    with Server(task, tmp_path / "in", tmp_path, "--bundle", poor) as server:
        client, unseen = server.client(), dict(truths)
        for count in range(6):
            if count == 4:
                with pytest.raises(MONAILabelClientException, match=r"409.*at least 5"):
                    client.train_start(task, {})
            image = client.next_sample("uncertainty", {})["id"]
            assert client.infer(task, image, {})[1]["model_version"] == 0
            client.save_label(
                image, str(*save(unseen.pop(image), tmp_path / image, ["mrk" if task == "ceph" else "nrrd"]))
            )
        (last,) = unseen.values()
        before, score = error(server, last), client.next_sample("uncertainty", {})["uncertainty"]

        assert client.train_start(task, {"max_epochs": 12, "learning_rate": 1e-4})["status"] == "RUNNING"
        job = server.finished_training()
        assert job["status"] == "DONE", job["details"]
        assert (job["result"]["served"], job["result"]["trained_on"], job["result"]["held_out"]) == (True, 4, 2), job
        after = error(server, last)
        assert after < before / 2
        # It is scored again, though not always lower: a spoiled model can be sure of its errors.
        assert client.next_sample("uncertainty", {})["uncertainty"] != score

        rng = np.random.default_rng(0)
        for image in truths.keys() - unseen.keys():
            client.save_label(image, str(wrong_label(truths[image], tmp_path / "wrong", rng)))
            assert len(server.stored(image)) == 2
        client.train_start(task, {"max_epochs": 3})
        assert "is not served" in server.finished_training()["result"]["summary"]
        assert (client.info()["model_version"], error(server, last)) == (1, after)

        tuned = server.ask("POST", "/versions/0")["trained"][0]["bundle"]
        assert error(server, last) == before
    assert command(task, last.image_path, "-o", tmp_path / "out", "--bundle", tuned, "--formats", "json")[0] == 0
    assert read_result(tmp_path / "out" / f"{last.image_path.stem}.json").model.name == f"{task}-v1"


def test_four_clients_a_cancel_and_a_kill_lose_no_label(ceph, film, tmp_path):
    images = [path.stem for path in write_variants(film, tmp_path / "in", 6)]
    accepted = []

    def submit(number):
        image, path = images[number % 6], tmp_path / f"{number}.json"
        write_labelme(path, {"S": (number / 10, 100), "N": (200, 90), "Me": (180, 300)}.items(), (403, 500))
        if (response := server.submit(image, path)).ok:
            accepted.append((image, number))
        return response

    def any_request(number):
        image = images[number % 6]
        if number % 2:
            return submit(number).status_code
        method, path = [
            *(("POST", f"/infer/ceph?image={image}"), ("POST", "/activelearning/random"), ("GET", "/info/")),
            *(("GET", f"/datastore/image?image={image}"), ("GET", f"/datastore/label?label={image}&tag=final")),
            *(
                ("GET", "/train/"),
                ("GET", "/worklist"),
                ("GET", "/datastore/?output=all"),
                ("GET", "/datastore/dataset"),
            ),
        ][number // 2 % 9]
        return server.send(method, path).status_code

    def submit_until_killed():
        with pytest.raises(requests.RequestException):
            for number in range(1000, 4000):
                submit(number)

    with Server("ceph", tmp_path / "in", tmp_path, "--bundle", quick_bundle(ceph.root, tmp_path / "bundle")) as server:
        client = server.client()
        assert all(submit(number).ok for number in range(6))
        client.train_start("ceph", {"max_epochs": 1000})
        until(lambda: client.train_status()["epoch"])
        with ThreadPoolExecutor(4) as pool:
            assert Counter(pool.map(any_request, range(6, 206))) == {200: 200}
        assert server.send("POST", "/train/ceph", json={}).status_code == 409
        assert client.train_stop()["status"] == "STOPPED"
        assert server.ask("GET", "/versions") == {"serving": 0, "trained": []}

        client.train_start("ceph", {"max_epochs": 1000})
        (training,) = psutil.Process(server.process.pid).children()
        (writer := Thread(target=submit_until_killed)).start()
        until(lambda: len(accepted) > 120)
        server.kill()
        writer.join()
        until(lambda: not training.is_running() or training.status() == psutil.STATUS_ZOMBIE)
        server.start()
        stored = {
            (image, round(10 * json.loads(path.read_text())["landmarks"][0]["x"]))
            for image in images
            for path in server.stored(image)
        }
        assert set(accepted) <= stored
        assert client.info()["datastore"] == {"total": 6, "completed": 6}
        assert submit(999).ok
