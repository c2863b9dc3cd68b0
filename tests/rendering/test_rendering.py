import json
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation

from monai_dental.anatomy.arch import orient_arch, photo_view, tooth_centres
from monai_dental.anatomy.teeth import Jaw, PhotoView
from monai_dental.io.files import find_files
from monai_dental.io.teeth.masks import write_mask
from monai_dental.io.teeth.scans import read_scan
from monai_dental.rendering.bite import Occlusion, bite
from monai_dental.rendering.braces import with_braces
from monai_dental.rendering.camera import Camera, look
from monai_dental.rendering.cast import Cast
from monai_dental.rendering.children import childs
from monai_dental.rendering.crowding import closed
from monai_dental.rendering.trimming import trimmed
from monai_dental.rendering.views import RenderOptions, render_bite, render_view
from tests.generated import toy_mask, toy_scan, write_teeth3ds

SCAN = toy_scan()[0]
CAST = Cast.posed(SCAN)
LOWER = Cast.posed(toy_scan(Jaw.LOWER)[0])


@given(st.integers(0, 999))
def test_a_scan_may_arrive_in_any_pose(seed):
    moved = replace(SCAN, vertices=Rotation.random(random_state=seed).apply(SCAN.vertices) + seed)
    assert np.allclose(Cast.posed(moved).vertices, CAST.vertices, atol=0.01)


@pytest.mark.parametrize("look_", ["plaster", "mouth"])
@given(seed=st.integers(0, 999))
def test_views_are_upright_and_unmirrored(look_, seed):
    picture, mask = render_view(
        CAST, RenderOptions(64, look_, reshape=0.5, extractions=0.5, crowding=0.5), np.random.default_rng(seed)
    )
    assert picture.size == mask.shape == (64, 64)
    assert len(tooth_centres(mask)) >= 9
    assert orient_arch(tooth_centres(mask)) == (False, 0)


@given(st.integers(0, 999))
def test_braces_lie_along_the_teeth_and_leave_most_of_them_bare(seed):
    rng = np.random.default_rng(seed)
    picture, mask = render_view(CAST, RenderOptions(128, "mouth", extractions=0.5), rng)
    changed = (np.asarray(with_braces(picture, mask, rng)) != picture).any(axis=2)
    assert changed.any()
    assert changed[mask > 0].mean() < 0.4
    assert np.median(ndimage.distance_transform_edt(mask == 0)[changed]) < 4


def test_some_braces_are_steel_and_some_as_light_as_the_teeth():
    mask = render_view(CAST, RenderOptions(128, "plaster"), np.random.default_rng(0))[1]
    picture = PIL.Image.new("RGB", mask.shape, (190, 180, 165))
    darkest = [np.asarray(with_braces(picture, mask, np.random.default_rng(seed))).mean(2).min() for seed in range(40)]
    assert 0.05 < np.mean(np.greater(darkest, 100)) < 0.4
    assert np.median(darkest) < 90


def test_an_extraction_leaves_gingiva_at_the_gum_line():
    without = CAST.without([16, 22])
    assert set(CAST.teeth) - set(without.teeth) == {16, 22}
    site = CAST.touches(CAST.labels == 16) & ~CAST.touches(CAST.labels != 16)
    assert (without.vertices[site, 2].min() - CAST.vertices[site, 2].min()) > 3
    assert np.array_equal(
        without.vertices[without.touches(without.labels == 11)], CAST.vertices[CAST.touches(CAST.labels == 11)]
    )


def test_a_closed_gap_moves_only_the_teeth_behind_it():
    after = closed(CAST, 14, 1)
    assert set(CAST.teeth) - set(after.teeth) == {14}
    moves = np.linalg.norm(after.vertices - CAST.vertices, axis=1)
    median = {fdi: np.median(moves[after.touches(after.labels == fdi)]) for fdi in after.teeth}
    assert {fdi for fdi, move in median.items() if move > 0} == {15, 16, 17}
    assert median[15] == pytest.approx(median[17], abs=1e-3)


@given(st.integers(0, 999))
def test_closed_gaps_take_the_same_premolar_from_both_sides(seed):
    _, mask = render_view(CAST, RenderOptions(64, "plaster", tilt=5, closed_gaps=1), np.random.default_rng(seed))
    assert set(CAST.teeth) - set(tooth_centres(mask)) in ({14, 24}, {15, 25})


def test_stray_colours_take_their_neighbours_label(tmp_path):
    colours = np.full((len(SCAN.faces), 3), 255)
    for fdi, colour in {11: (255, 0, 0), 12: (0, 0, 255), 13: (0, 255, 0)}.items():
        colours[SCAN.labels == fdi] = colour
    middle = np.flatnonzero(SCAN.labels == 12)[np.argmin(SCAN.vertices[SCAN.faces[SCAN.labels == 12], 2].sum(axis=1))]
    for stray in ((254, 1, 0), (255, 48, 48)):  # Nearly tooth 11's colour, and tooth 31's.
        colours[middle] = stray
        trimesh.Trimesh(SCAN.vertices, SCAN.faces, face_colors=colours, process=False).export(tmp_path / "a.ply")
        assert np.array_equal(read_scan(tmp_path / "a.ply").labels, np.where(SCAN.labels < 14, SCAN.labels, 0))


@pytest.mark.parametrize(("name", "on_the_right"), [("007_U", 1), ("007_L", 3)])
def test_real_scans_show_the_expected_side_on_the_right(name, on_the_right, shared):
    cast = Cast.posed(read_scan(shared / "iosseg" / "train" / f"{name}.ply"))
    centres = tooth_centres(look(cast, Camera(100)).labels)
    assert centres[10 * on_the_right + 6][0] > 70
    assert centres[10 * on_the_right + 1][1] > 70


def test_the_command_repeats_itself_splits_by_patient_and_names_bad_scans(command, tmp_path):
    for patient in "abcd":
        for jaw in Jaw:
            write_teeth3ds(tmp_path / "scans" / f"{patient}_{jaw}.obj", jaw)
    (tmp_path / "scans" / "broken.ply").write_text("ply")
    PIL.Image.new("RGB", (150, 120), "green").save(tmp_path / "photo.png")
    write_mask(toy_mask(), tmp_path / "photo.mask.png")
    (tmp_path / "photos.json").write_text(json.dumps({"training": [{"image": "photo.png", "label": "photo.mask.png"}]}))

    def render(folder, *options):
        common = (
            "--views",
            2,
            "--size",
            48,
            "--validation",
            1,
            "--same-patient",
            "d,a",
            "--backdrops",
            tmp_path / "photos.json",
        )
        status, _, errors = command("render", tmp_path / "scans", "-o", tmp_path / folder, *common, *options)
        assert (status, errors.count("\n")) == (1, 1)
        assert "broken.ply" in errors
        return [path.read_bytes() for path in find_files(tmp_path / folder, bool)]

    assert render("one", "--workers", 1) == render("two", "--workers", 2) != render("three", "--seed", 1)
    datalist = json.loads((tmp_path / "one" / "datalist.json").read_text())
    assert {entry["image"][7] for entry in datalist["validation"]} == {"a", "d"}
    assert len(datalist["training"]) == 8


@given(st.floats(-3, 9), st.floats(-3, 7), st.floats(-3, 3))
def test_a_bite_has_the_overjet_overbite_and_shift_asked_for(overjet, overbite, shift):
    def lower_incisors(occlusion):
        both = bite(CAST, LOWER, occlusion)
        return np.vstack([both.crown(31), both.crown(41)]).mean(0) - np.vstack([both.crown(11), both.crown(21)]).mean(0)

    moved = lower_incisors(Occlusion(overjet, overbite, shift)) - lower_incisors(Occlusion(0, 0, 0))
    assert moved == pytest.approx((shift, -overjet, -overbite), abs=0.1)


@pytest.fixture(scope="module")
def casts(shared):
    return [Cast.posed(read_scan(shared / "iosseg" / "train" / f"007_{jaw}.ply")) for jaw in "UL"]


@pytest.mark.parametrize("view", ["frontal", "right", "left"])
@pytest.mark.parametrize("seed", range(3))
def test_a_bite_is_drawn_upright_and_from_its_side(view, seed, casts):
    options = RenderOptions(128, braces=0.5, children=0.5)
    mask = render_bite(casts, PhotoView(view), options, np.random.default_rng(seed))[1]
    assert (photo_view(mask), orient_arch(tooth_centres(mask))) == (view, (False, 0))


def test_a_childs_arch_has_the_teeth_of_its_age():
    young, older = (childs(CAST, age, np.random.default_rng(0)).teeth for age in (4, 9))
    assert young == [*range(51, 56), *range(61, 66)]
    assert older == [11, 12, 16, 21, 22, 26, 53, 54, 55, 63, 64, 65]
    assert childs(CAST.without([14]), 5, np.random.default_rng(0)) is None


@given(st.integers(0, 999))
def test_trimming_changes_the_gum_and_hides_no_tooth(seed):
    before, after = (look(each, Camera(64)) for each in (CAST, trimmed(CAST, np.random.default_rng(seed))))
    assert np.array_equal(before.labels, after.labels)
    assert not np.array_equal(before.hit, after.hit)


def test_bites_are_rendered_by_patient_and_a_lone_jaw_is_named(command, tmp_path):
    for name, jaw in (("a_U", Jaw.UPPER), ("a_L", Jaw.LOWER), ("b_U", Jaw.UPPER)):
        write_teeth3ds(tmp_path / "scans" / f"{name}.obj", jaw)
    options = ("--views", 2, "--size", 48, "--bite", "Frontal", "left")
    status, _, errors = command("render", tmp_path / "scans", "-o", tmp_path / "out", *options)
    assert (status, "b_U.obj: a bite takes" in errors) == (1, True)
    entries = json.loads((tmp_path / "out" / "datalist.json").read_text())["training"]
    assert [(each["patient"], each["jaw"]) for each in entries] == [("a", "both")] * 2
