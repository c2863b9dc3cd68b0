"""What we do around SAM, on a small untrained one, so that these tests need no download."""

from types import SimpleNamespace

import nrrd
import numpy as np
import pytest
import torch
from transformers import Sam2Config, Sam2HieraDetConfig, Sam2ImageProcessor, Sam2Model, Sam2Processor

from monai_dental.anatomy.images import ImageInfo
from monai_dental.errors import InputError
from monai_dental.io.images.nrrd import write_nrrd
from monai_dental.label.errors import UnavailableError
from monai_dental.label.options import Options
from monai_dental.label.serving.clicks import ClickOutline
from monai_dental.label.serving.infer import Proposal
from monai_dental.label.serving.served import ServedModel
from monai_dental.records.damage import Damage
from monai_dental.records.workspace import Workspace
from monai_dental.tasks import get_task
from tests.label.studies import SPACING, write_stretched


def fill_the_box(module, arguments, prompts, output):
    """Answer with the box that was asked about or, without one, with three squares about the first point."""
    if "input_boxes" in prompts:
        boxes = prompts["input_boxes"][0]
    else:
        point = prompts["input_points"][0, 0, 0]
        boxes = torch.stack([torch.cat([point - reach, point + reach]) for reach in (8, 50, 400)])
    assert output.pred_masks.shape == (1, 1, len(boxes), 256, 256)
    centres = (torch.arange(256) + 0.5) * 4
    x, y = (torch.minimum(centres - boxes[:, [axis]], boxes[:, [axis + 2]] - centres) for axis in (0, 1))
    return SimpleNamespace(pred_masks=torch.minimum(x[:, None], y[:, :, None])[None, None])


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    return ServedModel(Workspace(folder), Options(get_task("teeth"), device="cpu"), Damage())


@pytest.fixture(scope="module")
def image(arch, served):
    write_stretched(arch, path := served.root / "arch.nrrd", (330, 440))
    return path


@pytest.fixture(scope="module")
def click(served, image, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sam")
    widths = [8, 16, 32, 64]
    backbone = Sam2HieraDetConfig(hidden_size=8, embed_dim_per_stage=widths, global_attention_blocks=[])
    vision = {"backbone_config": backbone, "backbone_channel_list": widths[::-1]}
    Sam2Model(Sam2Config(vision_config=vision)).save_pretrained(folder)
    Sam2Processor(Sam2ImageProcessor()).save_pretrained(folder)
    task = ClickOutline(served, str(folder))
    task._sam[0].register_forward_hook(fill_the_box, with_kwargs=True)

    def outline(**prompt):
        path, figures = task({"image": image, "version": 0, "folder": folder, **prompt})
        mask = nrrd.read(path)[0][..., 0].T > 0
        assert figures == {"area_px": mask.sum()}
        return mask

    return outline


def bounds(mask):
    rows, columns = np.nonzero(mask)
    return [columns.min(), columns.max(), rows.min(), rows.max()]


def test_a_box_comes_back_where_it_was_drawn(click):
    assert bounds(click(roi=[40, 100, 250, 300, 0, 0])) == pytest.approx([40, 100, 250, 300], abs=1)


def test_a_click_on_a_found_tooth_takes_its_box_along(click, served, image):
    result = served.current.predict(image)
    tooth = next(each for each in result.teeth if each.fdi == 16)
    mask = click(foreground=[[*map(round, tooth.centroid), 0]])
    assert bounds(mask) == pytest.approx(bounds(result.mask == 16), abs=1)


def test_a_click_elsewhere_takes_the_outline_of_a_tooths_size(click):
    x, y = 50 * 330 / 1024, 50 * 440 / 1024
    assert bounds(click(foreground=[[165, 250, 0]])) == pytest.approx([165 - x, 165 + x, 250 - y, 250 + y], abs=1)


def test_a_click_outside_the_image_is_refused(click):
    with pytest.raises(InputError, match="outside the image of 330 x 440"):
        click(foreground=[[900, 1, 0]])


def test_a_folder_without_a_model_is_named(served, image, tmp_path):
    with pytest.raises(UnavailableError, match="`sam`"):
        ClickOutline(served, str(tmp_path))({"image": image, "version": 0, "foreground": [[9, 9]]})


def test_the_stock_plugin_does_not_take_the_clicks_for_slice_wise(served):
    assert ClickOutline(served, "unused").info()["dimension"] == 3


@pytest.mark.parametrize("extension", [".nii.gz", ".seg.nrrd"])
def test_in_slicer_an_outline_replaces_its_segment(extension, served, image, in_slicer, tmp_path):
    proposal, result = Proposal(served, Options(get_task("teeth")))({"image": image, "version": "", "folder": tmp_path})
    tooth = next(each for each in result["teeth"] if each["fdi"] == 16)
    smaller, (x, y) = np.zeros((440, 330), np.uint8), map(round, tooth["centroid"])
    smaller[y - 2 : y + 2, x - 2 : x + 3] = 1
    write_nrrd(smaller, ImageInfo(spacing_mm=SPACING), tmp_path / "outline.nrrd")
    areas = in_slicer("click.py", proposal, tmp_path / "outline.nrrd", ",".join(result["label_names"]), 16, extension)
    expected = {str(each["fdi"]): each["area_px"] for each in result["teeth"]} | {"16": 20}
    assert sorted(map(tuple, areas)) == sorted(expected.items())
