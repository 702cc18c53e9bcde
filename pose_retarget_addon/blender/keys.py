"""Writing keys in bulk."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.progress import Job
from .compat import curve_maker

_STILL = 2e-6  # float32 rounding


@dataclass(frozen=True, eq=False)
class Track:
    """One property over time."""

    group: str
    data_path: str
    values: np.ndarray  # (frames, components); a single row holds for the whole action


def write_tracks(action: Any, owner: Any, tracks: list[Track], frames: np.ndarray) -> Job[int]:
    """Fill a new action, and give the number of keys. A curve that never changes gets one key."""
    make_curve = curve_maker(action, owner)
    keys = np.empty((len(frames), 2), np.float32)
    keys[:, 0] = frames
    count = 0
    for done, track in enumerate(tracks):
        columns = np.ascontiguousarray(track.values.T)
        for index, (values, moves) in enumerate(zip(columns, np.ptp(columns, axis=1) > _STILL, strict=True)):
            keys[:, 1] = values
            # The first curve always has both ends, so that even a still take has its length.
            written = keys if moves else keys[:1] if count else keys[:: max(1, len(keys) - 1)]
            curve = make_curve(track.data_path, index, track.group)
            # Clamped handles never overshoot their keys; smoothing them further costs more than the keys do.
            curve.auto_smoothing = "NONE"
            curve.keyframe_points.add(len(written))
            curve.keyframe_points.foreach_set("co", written.ravel())
            curve.keyframe_points.handles_recalc()
            count += len(written)
        yield done / len(tracks)
    return count
