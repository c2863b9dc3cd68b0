"""Enlarging a label map without staircases."""

import numpy as np
import torch
from scipy import ndimage

from monai_dental.transforms.view import View


def smooth_labels(labels: np.ndarray, view: View) -> np.ndarray:
    """Show a label map (H, W) through a view, with smooth outlines. Each label ends as one region without holes."""
    result = np.zeros(view.size[::-1], np.uint8)
    strongest = np.full(result.shape, 120, np.uint8)
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if box is None:
            continue
        corners = view.move(
            [(x, y) for x in (box[1].start - 2, box[1].stop + 1) for y in (box[0].start - 2, box[0].stop + 1)]
        )
        left, top = np.clip(np.floor(corners.min(axis=0)), 0, view.size).astype(int).tolist()
        right, bottom = np.clip(np.ceil(corners.max(axis=0)) + 1, 0, view.size).astype(int).tolist()
        if right == left or bottom == top:
            continue
        centre = ((left + right - 1) / 2, (top + bottom - 1) / 2)
        window = view.then(View.linear(view.size, (right - left, bottom - top), np.eye(2), centre))
        soft, near = np.zeros(labels.shape, np.float32), tuple(np.s_[max(0, s.start - 5) : s.stop + 5] for s in box)
        soft[near] = ndimage.gaussian_filter(255 * (labels[near] == label).astype(np.float32), 0.9)
        strength = window.resample(torch.from_numpy(soft)[None], "bilinear")[0].round().byte().numpy()
        region = np.s_[top:bottom, left:right]
        result[region][strength > strongest[region]] = label
        np.maximum(strongest[region], strength, out=strongest[region])
    for label, box in enumerate(ndimage.find_objects(result), 1):
        if box is not None:
            parts = ndimage.label(result[box] == label)[0]
            largest = parts == np.bincount(parts[parts > 0]).argmax()
            result[box][(parts > 0) & ~largest] = 0
            result[box][ndimage.binary_fill_holes(largest) & (result[box] == 0)] = label
    return result
