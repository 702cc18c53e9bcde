"""Quickly ruling out boxes and triangles that are far from a ray or a moving part."""

from functools import cached_property

import numpy as np


class Region:
    """Holds everything within `margin` of the hull of some points, and little else if they lie along a line."""

    def __init__(self, points: np.ndarray, margin: float) -> None:
        self._points, self._margin = points.reshape(-1, 3), margin
        self.low, self.high = self._points.min(axis=0) - margin, self._points.max(axis=0) + margin

    @cached_property
    def _turned(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Its principal axes as rows, and its bounds along them."""
        spread = self._points - self._points.mean(axis=0)
        axes = np.linalg.eigh(spread.T @ spread)[1].T
        along = self._points @ axes.T
        return axes, along.min(axis=0) - self._margin, along.max(axis=0) + self._margin

    def boxes(self, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
        """The indices of the axis-aligned boxes that may reach into it."""
        near = np.flatnonzero(((lows <= self.high) & (highs >= self.low)).all(axis=1))
        if not len(near):
            return near
        axes, low, high = self._turned
        centres, halves = (lows[near] + highs[near]) / 2 @ axes.T, (highs[near] - lows[near]) / 2 @ abs(axes.T)
        return near[((centres - halves <= high) & (centres + halves >= low)).all(axis=1)]

    def triangles(self, triangles: np.ndarray, *poses: np.ndarray) -> np.ndarray:
        """The indices of the triangles that may reach into it, while their vertices move through the poses."""
        axes, low, high = self._turned
        beyond = np.full(len(poses[0]), 63, np.uint8)  # a bit for each of the six sides
        for vertices in poses:
            sides = np.zeros_like(beyond)
            for axis, along in enumerate(axes.astype(vertices.dtype) @ vertices.T):
                sides |= (along < float(low[axis])).view(np.uint8) * np.uint8(1 << axis)
                sides |= (along > float(high[axis])).view(np.uint8) * np.uint8(8 << axis)
            beyond &= sides
        corners = beyond.take(triangles)
        return np.flatnonzero((corners[:, 0] & corners[:, 1] & corners[:, 2]) == 0)


def bounds(points: np.ndarray) -> np.ndarray:
    """(2, 3), low then high. No points give a box that meets nothing."""
    columns = np.ascontiguousarray(points.T)  # numpy is ten times slower down the long axis of (n, 3)
    return np.array([columns.min(axis=1, initial=np.inf), columns.max(axis=1, initial=-np.inf)], float)
