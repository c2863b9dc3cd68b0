"""Labelled intraoral scans: 3D-IOSSeg PLY, and Teeth3DS OBJ with JSON."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import trimesh

from monai_dental.anatomy.teeth import TOOTH_NAMES, Jaw, jaw_of
from monai_dental.errors import InputError
from monai_dental.io.files import reading

SUFFIXES = (".ply", ".obj")

# 3D-IOSSeg's face colours, quadrant by quadrant from the central incisor. White is gingiva.
_PALETTE = {
    1: ("ff0000", "0000ff", "00ff00", "ffff00", "00ffff", "ff00ff", "1e90ff", "00ff7f"),
    2: ("7fff00", "fff68f", "3cb371", "ff6a6a", "836fff", "ffd39b", "ff6347", "9b30ff"),
    3: ("ff3030", "00bfff", "ffa500", "caff70", "c8ffff", "ffe4ff", "ff9bff", "ff4500"),
    4: ("8b0000", "90ee90", "008b8b", "00008b", "8b008b", "ff69b4", "e6e6fa", "ffe4b5"),
}
_FDI_OF_COLOUR = {0xFFFFFF: 0} | {
    int(colour, 16): 10 * quadrant + number
    for quadrant, colours in _PALETTE.items()
    for number, colour in enumerate(colours, 1)
}


@dataclass(frozen=True)
class Scan:
    """A mesh in mm: ``vertices`` (V, 3), ``faces`` (F, 3), and each face's FDI number in ``labels``, 0 for gingiva."""

    vertices: np.ndarray
    faces: np.ndarray
    labels: np.ndarray


def read_scan(path: Path) -> Scan:
    """Read a labelled scan of one jaw."""
    with reading(path, "a scan"):
        mesh = trimesh.load_mesh(path, process=False, maintain_order=True, skip_materials=True)
        labels = _colour_labels(mesh) if path.suffix.lower() == ".ply" else _vertex_labels(mesh, path)
        labels = _mended(labels, mesh)
    if len(set(labels.tolist()) - {0}) < 3:
        raise InputError("the scan has fewer than 3 labelled teeth", path)
    return Scan(np.asarray(mesh.vertices, np.float32), np.asarray(mesh.faces, np.int32), labels.astype(np.uint8))


def _colour_labels(mesh: trimesh.Trimesh) -> np.ndarray:
    if not isinstance(mesh.visual, trimesh.visual.ColorVisuals) or mesh.visual.kind != "face":
        raise InputError("the faces have no colours to take labels from")
    codes = mesh.visual.face_colors[:, :3].astype(int) @ [1 << 16, 1 << 8, 1]
    labels = np.array([_FDI_OF_COLOUR.get(code, -1) for code in codes.tolist()])
    if (labels < 0).mean() > 0.5:
        raise InputError("the face colours are not 3D-IOSSeg's palette")
    return labels


def _mended(labels: np.ndarray, mesh: trimesh.Trimesh) -> np.ndarray:
    """Give stray faces a neighbour's label: those off the palette (-1), and those numbered as the other jaw.

    Taking the nearest colour instead would invent teeth.
    """
    upper, lower = (np.isin(labels, [fdi for fdi in TOOTH_NAMES if jaw_of(fdi) is jaw]) for jaw in Jaw)
    labels[min(upper, lower, key=np.count_nonzero)] = -1
    if (labels < 0).any():
        pairs = np.concatenate([mesh.face_adjacency, mesh.face_adjacency[:, ::-1]])
        while len(front := pairs[(labels[pairs[:, 0]] < 0) & (labels[pairs[:, 1]] >= 0)]):
            labels[front[:, 0]] = labels[front[:, 1]]
    return labels.clip(min=0)


def _vertex_labels(mesh: trimesh.Trimesh, path: Path) -> np.ndarray:
    if not path.with_suffix(".json").is_file():
        raise InputError(f"its labels, {path.with_suffix('.json').name}, are not beside it")
    labels = np.array(json.loads(path.with_suffix(".json").read_bytes())["labels"], dtype=int)
    if len(labels) != len(mesh.vertices):
        raise InputError(f"it has {len(mesh.vertices)} vertices but {len(labels)} labels")
    if unknown := set(labels.tolist()) - {0, *TOOTH_NAMES}:
        raise InputError(f"{min(unknown)} is not the FDI number of a tooth")
    return np.sort(labels[mesh.faces], axis=1)[:, 1]  # The median of three is the majority, where there is one.
