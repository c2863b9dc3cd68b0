"""A scan made ready to render: posed, reshaped, and with the surface properties that shading needs."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree

from monai_dental.anatomy.arch import fit_arch
from monai_dental.anatomy.teeth import Jaw, jaw_of, position_of
from monai_dental.io.teeth.scans import Scan


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + 1e-12)


@dataclass(frozen=True)
class Cast(Scan):
    """A scan in the occlusal frame: x to the image's right, y towards the incisors, z away from the viewer.

    The origin is the middle of the teeth, and the faces are wound to point outwards.
    """

    @classmethod
    def posed(cls, scan: Scan) -> Cast:
        """Find the occlusal frame from the labels, so that a scan may arrive in any pose."""
        centres = scan.vertices[scan.faces].mean(axis=1)
        teeth = sorted(set(scan.labels.tolist()) - {0})
        crowns = np.array([centres[scan.labels == fdi].mean(axis=0) for fdi in teeth])
        first, _, depth = np.linalg.svd(crowns - crowns.mean(axis=0))[2]
        if (scan.labels == 0).any() and (centres[scan.labels == 0].mean(axis=0) - crowns.mean(axis=0)) @ depth < 0:
            depth = -depth
        second = np.cross(depth, first)
        pose = fit_arch(crowns @ np.stack([first, second]).T, np.array([position_of(fdi) for fdi in teeth]))
        right = unit(pose.factor.real * first + pose.factor.imag * second)
        frame = np.stack([right, np.cross(depth, right), depth])
        posed = crowns @ frame.T
        vertices = scan.vertices @ frame.T - (posed.min(axis=0) + posed.max(axis=0)) / 2
        cast = cls(vertices.astype(np.float32), scan.faces, scan.labels)
        outwards = cast.face_normals[cast.labels > 0, 2].sum() < 0
        return cast if outwards else replace(cast, faces=np.ascontiguousarray(scan.faces[:, ::-1]))

    @property
    def teeth(self) -> list[int]:
        return np.unique(self.labels[self.labels > 0]).tolist()

    @property
    def jaw(self) -> Jaw:
        return jaw_of(int(np.bincount(self.labels[self.labels > 0]).argmax()))

    def touches(self, faces: np.ndarray) -> np.ndarray:
        """Which vertices belong to the chosen faces."""
        return np.bincount(self.faces[faces].ravel(), minlength=len(self.vertices)) > 0

    @cached_property
    def averaging(self) -> sparse.csr_array:
        """The matrix that replaces each vertex's value by the mean of its neighbours'."""
        ends = self.faces.ravel(), np.roll(self.faces, 1, axis=1).ravel()
        edges = sparse.csr_array((np.ones(self.faces.size, np.float32), ends), shape=(len(self.vertices),) * 2)
        edges = edges + edges.T
        return sparse.csr_array(sparse.diags_array(1 / edges.sum(axis=1).clip(min=1)) @ edges)

    @cached_property
    def face_normals(self) -> np.ndarray:
        """Outward normals, as long as twice the face's area."""
        a, b, c = self.vertices[self.faces].transpose(1, 0, 2)
        return np.cross(b - a, c - a)

    def crown(self, fdi: int) -> np.ndarray:
        """A tooth's vertices."""
        return self.vertices[self.touches(self.labels == fdi)]

    def only(self, faces: np.ndarray) -> Cast:
        """The chosen faces, with no other vertices."""
        used = self.touches(faces)
        return Cast(self.vertices[used], (used.cumsum(dtype=np.int32) - 1)[self.faces[faces]], self.labels[faces])

    def joined(self, *others: Cast) -> Cast:
        parts = (self, *others)
        starts = np.cumsum([0, *(len(each.vertices) for each in parts[:-1])])
        return Cast(
            np.concatenate([each.vertices for each in parts], dtype=np.float32),
            np.concatenate([each.faces + start for each, start in zip(parts, starts, strict=True)], dtype=np.int32),
            np.concatenate([each.labels for each in parts]),
        )

    @cached_property
    def surface(self) -> np.ndarray:
        """For each vertex: its normal (3), how hollow the surface is nearby and at large, and its distances in mm
        to the gum line and to the nearest tooth."""
        sums = [np.bincount(self.faces.ravel(), axis.repeat(3), len(self.vertices)) for axis in self.face_normals.T]
        normals = unit(np.stack(sums, axis=1))
        hollows, smoothed = [], self.vertices
        for rounds in (2, 10):
            for _ in range(rounds):
                smoothed = self.averaging @ smoothed
            hollows.append(((smoothed - self.vertices) * normals).sum(axis=1))
        tooth = self.touches(self.labels > 0)
        margin = tooth & self.touches(self.labels == 0)
        distance = KDTree(self.vertices[margin if margin.any() else tooth]).query(self.vertices)[0]
        return np.column_stack([normals, *hollows, distance, distance * ~tooth]).astype(np.float32)

    @property
    def from_teeth(self) -> np.ndarray:
        return self.surface[:, -1]

    def without(self, teeth: Collection[int]) -> Cast:
        """Imitate healed extractions: stretch gingiva over each tooth's gum line."""
        removed = np.isin(self.labels, list(teeth))
        inside = self.touches(removed) & ~self.touches(~removed)
        margin = self.touches(removed) & self.touches(self.labels == 0)
        if not inside.any() or not margin.any():
            return self
        # Where a tooth touched its neighbour the rim is high; the new surface is spanned as if it were at the gum.
        anchors = self.vertices.copy()
        contact = self.touches(removed) & ~inside & ~margin
        anchors[contact, 2] = anchors[margin][KDTree(anchors[margin]).query(anchors[contact])[1], 2]
        rows = self.averaging[inside]
        laplacian = sparse.eye_array(inside.sum()) * (1 + 1e-6) - rows[:, inside]
        vertices = self.vertices.copy()
        vertices[inside] = spsolve(laplacian.tocsc(), rows[:, ~inside] @ anchors[~inside])
        return replace(self, vertices=vertices, labels=np.where(removed, 0, self.labels))

    def reshaped(self, rng: np.random.Generator) -> Cast:
        """Another plausible arch: wider or narrower, more or less tapered, a little skewed and uneven."""
        x, y, z = self.vertices.T
        width, taper, skew, height = rng.uniform(-1, 1, 4) * (0.08, 0.003, 0.05, 0.15)
        vertices = np.column_stack([x * (1 + width + taper * y) + skew * y, y, z * (1 + height)])
        for _ in range(4):
            vertices += np.sin(vertices @ rng.normal(0, 0.15, 3) + rng.uniform(0, 7))[:, None] * rng.normal(0, 0.3, 3)
        return replace(self, vertices=vertices.astype(np.float32))
