"""Where on the stage the performance happens."""

import numpy as np

from ..core import rotations as rot
from ..core.take import Take
from .figure import Figure
from .parts import FEET, SHINS, THIGHS, Stance


def facing_forward(take: Take) -> np.ndarray:
    """The quarter turn, as a matrix, after which the person starts out facing most nearly -Y.

    Only quarter turns, so that a walk along an axis stays on one and someone facing the sensor is not turned at all.
    """
    start = take.frames(slice(0, 10))
    pairs = [joint for joint in ("hip", "shoulder") if f"{joint}_l" in take and f"{joint}_r" in take]
    side = sum(((start[f"{joint}_l"] - start[f"{joint}_r"]).sum(axis=0) for joint in pairs), np.zeros(3))
    return rot.to_matrix(rot.about(rot.UP, -np.pi / 2 * np.rint(np.arctan2(side[1], side[0]) / (np.pi / 2))))


def leg_joints(figure: Figure, stance: Stance) -> np.ndarray:
    """(4, frames, 2, 3): the hips, knees, ankles and toes."""
    hips, knees, ankles = figure.limbs[2:].swapaxes(0, 1)
    offsets = np.array([hips - figure.centre, knees - hips, ankles - knees, figure.toes - ankles], np.float32)
    turns = stance.turns.take(_LEG_PARTS, axis=1).swapaxes(0, 1)
    return np.cumsum(rot.rotate(turns, offsets[:, None]), axis=0) + stance.centre[:, None]


_LEG_PARTS = np.array([[0, 0], *(range(part.start, part.stop) for part in (THIGHS, SHINS, FEET))])


def clearance(figure: Figure, legs: np.ndarray) -> np.ndarray:
    """(frames, 2): how far the lower end of each foot is above where it is at rest."""
    return np.minimum(legs[2, ..., 2] - figure.limbs[2:, 2, 2], legs[3, ..., 2] - figure.toes[:, 2])


def origin(figure: Figure, stance: Stance) -> np.ndarray:
    """What to take from the centre so that the character starts where it rests and usually has a foot on the floor."""
    sample = stance.frames(slice(None, None, max(1, len(stance.centre) // 500)))
    heights = clearance(figure, leg_joints(figure, sample)).min(axis=1)
    low = np.percentile(heights, 5)
    return np.append((stance.centre[0] - figure.centre)[:2], np.median(heights[heights <= low + 0.06 * figure.leg]))
