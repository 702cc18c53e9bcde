"""From a file to a Take."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..core.take import Take
from .layouts import layout_joints
from .options import ReadOptions


def read_take(path: str | Path, options: ReadOptions = ReadOptions()) -> Take:  # noqa: B008
    """Kinect v2 CSV with a time column and states, or Human3.6M joints with one number a line."""
    path = Path(path)
    if path.suffix == ".csv":
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        values = table[:, 1:].reshape(len(table), -1, 4)
        positions = values[..., [0, 2, 1]] * (-1, 1, 1)
        positions[~positions.any(axis=-1)] = np.nan
        return Take(table[:, 0], positions, values[..., 3] / 2, layout_joints("kinect_v2"), "kinect_v2", path.stem)
    positions = np.loadtxt(path).reshape(-1, 17, 3)
    times = np.arange(len(positions)) / (options.rate or 30)
    return Take(times, positions, np.ones(positions.shape[:2]), layout_joints("h36m17"), "h36m17", path.stem, False)
