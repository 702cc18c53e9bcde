"""Key reduction: the few keys, with tangents, whose cubic curve stays near every frame."""

import numpy as np

from ..core import rotations as rot
from ..core.signals import hermite

_LONGEST = 256  # frames between keys; it bounds the number of rounds


def reduce_keys(values: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """For (frames, components): the frames to key, and the slope at each, in units a frame.

    The error is the distance over all components. They share their keys, which is how an animator wants a bone keyed.
    """
    count = len(values)
    if count < 3:
        return np.arange(count), np.zeros_like(values)
    slopes, keyed, frames = np.gradient(values, axis=0), np.zeros(count, bool), np.arange(count)
    keyed[::_LONGEST] = keyed[-1] = True
    while True:
        keys = np.flatnonzero(keyed)
        segment = np.minimum(np.cumsum(keyed) - 1, len(keys) - 2)
        start, stop = keys[segment], keys[segment + 1]
        span = (stop - start)[:, None]
        curve = hermite(
            values[start], slopes[start] * span, values[stop], slopes[stop] * span, (frames - start)[:, None] / span
        )
        errors = rot.length(curve - values) * ~keyed
        worst = (errors > tolerance) & (errors == np.maximum.reduceat(errors, keys[:-1])[segment])
        if not worst.any():
            return keys, slopes[keys]
        keyed |= worst
