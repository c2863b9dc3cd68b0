"""``serve``, its routes, and the workspaces that the release left."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import nrrd
import pytest
from requests_toolbelt import MultipartDecoder

import monai_dental
from tests.mock_archive import MockArchive
from tests.release.programs import run, serving, until
from tests.release.values import ANY, keys, kinds, promised

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def started(task, folder):
    """Landmarks by our command, and teeth by MONAI Label's."""
    served = Path("workspaces", task, "models", "served.json")
    served.write_text(served.read_text().replace("FOLDER", folder.as_posix()))
    if task == "ceph":
        options = ("--bundle", "bundles/ceph", "--workspace", "workspaces/ceph", "--spacing", 1.5, "--device", "cpu")
        return serving("monai_dental", "serve", task, "inputs/ceph", *options, "--host", "127.0.0.1", "--no-password")
    shutil.copytree(Path(monai_dental.__file__).parents[1] / "apps" / "monailabel", "app")
    conf = {"task": task, "bundle": folder / "bundles/teeth", "workspace": folder / "workspaces/teeth", "device": "cpu"}
    return serving(
        *("monailabel.main", "start_server", "--app", "app", "--studies", "inputs/teeth", "--host", "127.0.0.1"),
        *(
            "--uvicorn_app",
            "monai_dental.label.server:app",
            *(each for pair in conf.items() for each in ("--conf", *pair)),
        ),
    )


def content(task, body):
    """What Slicer reads from a label or a proposal."""
    if task == "ceph":
        points = json.loads(body)["markups"][0]["controlPoints"]
        return {each["label"]: {"position": each["position"]} for each in points}
    values, header = volume(body)
    return {"mask": values} | {key: value for key, value in header.items() if key.endswith(("_Name", "_LabelValue"))}


def volume(body):
    header = nrrd.read_header(file := io.BytesIO(body))
    return nrrd.read_data(header, file), header


def stored_work(server, task):
    """Everything that the workspace held."""
    until(lambda: all(row["status"] != "new" or row["uncertainty"] for row in server.ask("GET", "/worklist")["images"]))
    info, worklist, versions = (server.ask("GET", path) for path in ("/info/", "/worklist", "/versions"))
    worklist["images"] = {row["image"]: row | {"cause": bool(row["cause"])} for row in worklist["images"]}
    versions["trained"] = [each | {"bundle": Path(each["bundle"])} for each in versions["trained"]]
    for part in ("models", "trainers", "strategies"):
        info[part] = {name: each | {"description": ANY} for name, each in info[part].items()}
    info["models"].get("click", {}).update(dimension=ANY, labels=ANY)
    archive = zipfile.ZipFile(io.BytesIO(server.send("GET", "/datastore/dataset").content))
    datalist = json.loads(archive.read("datalist.json"))
    assert all(archive.read(case[key]) for case in datalist["training"] for key in ("image", "label"))
    pixels, header = volume(server.send("GET", "/datastore/image?image=sent").content)
    return {
        "info": info | keys(("version", "description")) | {"labels": keys(info["labels"])},
        "worklist": worklist | {"ohif": ANY},
        "versions": versions,
        "stats": server.ask("GET", "/datastore/"),
        "all": server.ask("GET", "/datastore/?output=all") | keys(["description"]),
        "train": [kinds(each) for each in server.ask("GET", "/datastore/?output=train")],
        "dataset": datalist,
        "image": [pixels, header["space directions"]],
        "notes": server.ask("GET", "/datastore/image/info?image=01") | {"name": ANY},
        "label info": server.ask("GET", "/datastore/label/info?label=01&tag=final"),
        "labels": {
            image: content(task, server.send("GET", f"/datastore/label?label={image}&tag=final").content)
            for image in ("00", "01", "02", "03", "04")
        },
        "withdrawn": server.send("HEAD", "/datastore/label?image=05&tag=final").status_code,
    }


def proposals(server, task):
    image, found = Path(f"inputs/{task}/00.png"), {}
    options = {"params": json.dumps({"jaw": "lower", "mirrored": True} if task == "teeth" else {})}
    params, file = MultipartDecoder.from_response(server.send("POST", f"/infer/{task}?image=00", data=options)).parts
    found["by id"] = [promised(json.loads(params.content)), content(task, file.content)]
    sent = server.send("POST", f"/infer/{task}?output=image", files={"file": (image.name, image.read_bytes())})
    found["sent along"] = content(task, sent.content)
    found["version 0"] = server.ask("POST", "/versions/0")["serving"]
    session = server.ask("PUT", "/session/", files={"files": (image.name, image.read_bytes())})["session_id"]
    found["session"] = promised(server.ask("POST", f"/infer/{task}?session_id={session}&output=json"))
    found["session info"] = [kinds(server.ask(method, f"/session/{session}")) for method in ("GET", "DELETE")]
    found["version 1"] = server.ask("POST", "/versions/1")["serving"]
    if task == "ceph":
        points = {"S": [40, 40], "N": [80, 35], "A": [82, 70], "B": [78, 90]}
        found["analysis"] = promised(server.ask("POST", "/analysis?image=00&sex=male", json=points))
    return found


def new_work(server, task):
    label = Path("inputs", task, "05.json" if task == "ceph" else "05.mask.png")
    found = {name: server.ask("POST", f"/activelearning/{name}", json={}) for name in ("uncertainty", "random")}
    found = {name: keys(each) for name, each in found.items()} | {"next": found["uncertainty"]["id"]}
    film = {"file": ("film.jpg", Path("inputs/film.jpg").read_bytes())}
    found |= {
        "submit": server.submit("05", label),
        "number": server.ask("GET", "/datastore/label/info?label=05&tag=final")["number"],
        "upload": [server.ask("PUT", path, files=film) for path in ("/datastore/image?image=new", "/datastore/")],
        "refreshed": [row["image"] for row in server.ask("POST", "/worklist")["images"]],
        "auth": [server.ask("GET", "/auth/"), server.ask("GET", "/auth/token/valid")],
    }
    requests = (
        *("GET /", "HEAD /datastore/image?image=00", "GET /datastore/image?image=none", "POST /versions/9"),
        *("PUT /datastore/image/info?image=00", "PUT /datastore/label/info?label=00&tag=final", "GET /train/"),
        *("DELETE /datastore/image?id=00", "DELETE /datastore/label?id=05&tag=final", "POST /drafts?study=1.2"),
        *("POST /infer/click?image=00", "POST /auth/token", "DELETE /train/"),
    )
    found["statuses"] = {each: server.send(*each.split()).status_code for each in requests}
    found["routes"] = {
        f"{method} {path}": keys(each["name"] for each in route.get("parameters", ()))
        for path, methods in server.ask("GET", "/openapi.json")["paths"].items()
        for method, route in methods.items()
    }
    return found


def training(server, task):
    """Landmarks train on from the stored version. The teeth's run is stopped, which is quicker."""
    job = server.ask("POST", f"/train/{task}", json={"max_epochs": 1, "learning_rate": 1e-5})
    if task == "teeth":
        return {"started": kinds(job), "status": server.ask("DELETE", "/train/")["status"]}
    until(lambda: server.send("GET", "/train/?check_if_running=true").status_code == 404)
    (job,) = server.ask("GET", "/train/?all=true")
    assert job["status"] == "DONE", job["details"]
    same = {
        key: job["result"][key] for key in ("version", "from_version", "metric", "trained_on", "held_out", "before")
    }
    return {"job": kinds(job), "report": kinds(job["result"]) | same}


@pytest.mark.parametrize("task", ["ceph", "teeth"])
def test_a_released_workspace_is_served(task, folder, pinned):
    with started(task, folder) as server:
        found = {part.__name__: part(server, task) for part in (stored_work, proposals, new_work, training)}
    pinned(found, slack=0.01)


def test_an_archive_is_served_behind_a_password(pinned, monkeypatch):
    with MockArchive() as archive:
        for image, name in (("arch.jpg", "Listed"), ("teeth/00.png", "Other")):
            assert run("upload", f"inputs/{image}", archive.url, "--patient-id", name) == 0
        monkeypatch.setenv("MONAI_DENTAL_PASSWORD", "secret")
        options = ("--auto", "--query", "PatientID=Listed", "--mirrored", "--sam", "inputs")
        with serving("monai_dental", "serve", "teeth", archive.url, *options) as server:
            assert server.send("GET", "/worklist").status_code == 401
            token = server.ask("POST", "/auth/token", data={"username": "any", "password": "secret"})
            signed = {"headers": {"Authorization": f"Bearer {token['access_token']}"}}
            until(lambda: any(row["status"] == "draft" for row in server.ask("GET", "/worklist", **signed)["images"]))
            worklist = server.ask("POST", "/worklist", auth=("any", "secret"))
            (row,) = worklist["images"]
            (draft,) = server.ask("POST", f"/drafts?study={row['StudyInstanceUID']}", **signed)
            passed_on = server.ask("GET", "/dicomweb/instances?Modality=SEG", **signed)
            config = server.ask("GET", "/info/", **signed)["models"]["teeth"]["config"]
    assert Path("monai-dental/teeth/workspace.json").is_file()
    pinned(
        {
            "token": kinds(token),
            "worklist": worklist | keys(("images", "ohif")),
            "row": kinds(row) | {key: row[key] for key in ("status", "PatientID", "PatientName", "Modality")},
            "draft": kinds(draft) | {"status": draft["status"]},
            "stored": [[each.Modality for each in archive.instances.values()], len(passed_on)],
            "config": config,
        }
    )
