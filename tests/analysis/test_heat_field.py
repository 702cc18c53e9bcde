"""Texels, regions and heat on seeded random triangles, against brute force."""

import numpy as np
import pytest

from pose_retarget_addon.analysis.heat import HeatField
from pose_retarget_addon.analysis.regions import Region
from pose_retarget_addon.analysis.texels import margins, rasterise

SQUARE = np.array([[[0, 0], [1, 0], [1, 1]], [[0, 0], [1, 1], [0, 1]]], float)


def everything(points):
    return np.ones(len(points), bool)


@pytest.mark.parametrize("seed", range(10))
def test_a_triangle_gets_the_pixels_whose_centres_it_holds(seed):
    uvs = np.random.default_rng(seed).uniform(-0.5, 1.5, (1, 3, 2))
    texels, edges = rasterise(uvs, 32), uvs[0, 1:] - uvs[0, 0]
    cells = np.stack(np.meshgrid(np.arange(-16, 48), np.arange(-16, 48)), axis=-1).reshape(-1, 2)
    weights = ((cells + 0.5) / 32 - uvs[0, 0]) @ np.linalg.inv(edges)
    inside = (weights >= 0).all(axis=1) & (weights.sum(axis=1) <= 1)
    assert texels.pixels.tolist() == (cells[inside] % 32 @ (1, 32)).tolist()
    assert pytest.approx(weights[inside], abs=1e-4) == texels.weights.T


def test_no_pixel_is_lost_on_a_shared_edge():
    assert set(rasterise(SQUARE, 16).pixels.tolist()) == set(range(256))


def test_margins_copy_the_nearest_edge_of_an_island():
    beside, source = margins(rasterise(SQUARE / 2 + 0.25, 16).pixels, 16)
    assert len(beside) == 12**2 - 8**2
    assert np.array_equal(np.clip(np.divmod(beside, 16), 4, 11), np.divmod(source, 16))


@pytest.mark.parametrize("seed", range(6))
def test_heat_is_the_sum_of_its_samples_on_a_slanted_surface_that_then_stretches(seed):
    rng = np.random.default_rng(seed)
    rest = np.linalg.qr(rng.normal(size=(3, 3)))[0][:2]
    stretched = np.linalg.qr(rng.normal(size=(3, 3)))[0][:2] * [[1.5], [0.8]]
    poses = [(SQUARE.reshape(-1, 2) @ axes).astype(np.float32) for axes in (rest, stretched)]
    field = HeatField(poses[0], np.arange(6).reshape(2, 3), SQUARE, 200, 0.2)
    places, truth = (np.stack(np.meshgrid(*[np.arange(200)] * 2), axis=-1) + 0.5) / 200, np.zeros((200, 200))
    for vertices, axes in zip(poses, (rest, stretched), strict=True):
        centres, amounts = rng.uniform(size=(5, 2)) @ axes + rng.normal(0, 0.03, (5, 3)), rng.uniform(0, 0.5, 5)
        field.add(vertices, centres, amounts, everything)
        truth += np.maximum(1 - ((places[:, :, None] @ axes - centres) ** 2).sum(axis=-1) / 0.04, 0) ** 2 @ amounts
    assert abs(field.picture() - truth).max() < 0.02


def test_mirrored_halves_that_share_pixels_show_the_hotter():
    right = np.column_stack([SQUARE.reshape(-1, 2), np.zeros(6)])
    vertices = np.vstack([right, right * (-1, 1, 1)]).astype(np.float32)
    field = HeatField(vertices, np.arange(12).reshape(4, 3), np.vstack([SQUARE, SQUARE]), 100, 0.2)
    field.add(vertices, np.array([[0, 0.2, 0], [-0.6, 0.7, 0]]), np.array([0.4, 0.6]), everything)
    assert (field.picture()[20, 0], field.picture()[70, 60]) == pytest.approx((0.4, 0.6), abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_a_region_keeps_all_that_is_near_its_line_and_little_else(seed):
    rng = np.random.default_rng(seed)
    line = np.array([[0, 0, 0], [1, 1, 1]]) + rng.normal(0, 0.1, (2, 3))
    corners = rng.uniform(size=(3000, 1, 3)) + rng.normal(0, 0.02, (3000, 3, 3))
    along = np.linspace(*line, 60)
    near = np.flatnonzero(np.linalg.norm(corners[:, :, None] - along, axis=-1).min(axis=(1, 2)) < 0.1)
    region = Region(line, 0.1)
    kept = region.triangles(np.arange(9000).reshape(-1, 3), corners.reshape(-1, 3))
    for found in (kept, region.boxes(corners.min(axis=1), corners.max(axis=1))):
        assert set(near) <= set(found) and len(found) < 2.2 * len(near)
