"""VMC's bones, each relative to its parent, as joint positions."""

from functools import lru_cache

import numpy as np

from ..core import rotations as rot
from ..core.presets import load_presets

_TABLE = load_presets("protocols")["vmc"]["bones"]
NAMES = tuple(_TABLE)
ROW = {name: row for row, name in enumerate(NAMES)}
PARENTS = np.array([ROW.get(bone["parent"], 0) for bone in _TABLE.values()])
REST = np.array([bone["rest"] for bone in _TABLE.values()], float)
JOINT_BONES = {bone["joint"]: name for name, bone in _TABLE.items() if bone["joint"]}
OPTIONAL, LIMBS, POINTS = (
    np.array([bone.get("kind") == kind for bone in _TABLE.values()]) for kind in ("optional", "limb", "point")
)
ROOT, HIPS, _HEAD = ROW["Root"], ROW["Hips"], ROW["Head"]
_TRUNK = OPTIONAL | np.isin(NAMES, ("Hips", "Spine"))
_EYES = [ROW["LeftEye"], ROW["RightEye"]]
_GIRDLES = [ROW[JOINT_BONES[f"{joint}_{side}"]] for joint in ("shoulder", "hip") for side in "lr"]
_JOINT_ROWS = np.array([ROW[name] for name in JOINT_BONES.values()])
# Each bone's ancestors 1, 2, 4 and 8 steps up: four products then reach the root from any bone.
_LEAPS = [PARENTS]
for _ in range(3):
    _LEAPS.append(_LEAPS[-1][_LEAPS[-1]])
_SAME_AXES, _SAME_LINE = np.cos(np.radians([60, 25]))


def to_unity(offsets: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """(..., 7): the position and the xyzw quaternion that a message holds."""
    return np.concatenate([offsets[..., [0, 2, 1]] * (-1, 1, -1), turns[..., [1, 3, 2, 0]] * (1, -1, 1, 1)], axis=-1)


def joint_positions(bones: dict[int, list[float]]) -> np.ndarray:
    """From each row's seven numbers, positions in the order of `JOINT_BONES`; NaN for what cannot be known."""
    rows = list(bones)
    sent, usual, implied = _plan(tuple(sorted(rows)))
    values = np.zeros((len(NAMES), 7))
    values[:, 6] = 1
    values[rows] = list(bones.values())
    offsets, turns = values[:, [0, 2, 1]] * (-1, -1, 1), rot.unit(values[:, [6, 3, 5, 4]] * (1, 1, 1, -1))

    lengths = rot.length(offsets)
    measured = lengths > 1e-6
    # From a sender that gives lengths at all, a zero in the trunk is a true length.
    kept = measured | (sent & _TRUNK & measured[HIPS + 1 :].any())
    agreement = np.where(LIMBS & measured, rot.dot(offsets, rot.unit(usual)) / np.maximum(lengths, 1e-6), 1.0)
    offsets = np.where(kept[:, None], offsets, usual)

    # A bone that is not sent still shows how its parent is turned, if no turn at all means a T-pose.
    if agreement.min() > _SAME_AXES:
        known = sent | (implied & (agreement[PARENTS] > _SAME_LINE))
    else:
        known = sent.copy()
        if measured[_EYES].all():
            axes = rot.look(offsets[_EYES[0]] - offsets[_EYES[1]], offsets[_HEAD])
            offsets[POINTS] = usual[POINTS][:, [0, 2, 1]] * (1, 1, -1) @ axes.T
            known |= POINTS
    known[ROW["UpperChest"]] |= sent[ROW["Chest"]]

    placed = np.zeros((len(NAMES), 4, 4))
    placed[:, :3, :3], placed[:, :3, 3], placed[:, 3, 3] = rot.to_matrix(turns), offsets, 1
    root, placed[ROOT] = placed[ROOT].copy(), np.eye(4)
    for above in _LEAPS:
        placed = placed[above] @ placed
    heads = placed[:, :3, 3] @ root[:3, :3].T + root[:3, 3]
    return np.where(known[:, None], heads, np.nan)[_JOINT_ROWS]


@lru_cache(maxsize=16)
def _plan(rows: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which bones are sent, the offsets to use for want of the sender's, and which others follow from those sent."""
    sent = np.isin(np.arange(len(NAMES)), rows)
    lacking = OPTIONAL & ~sent
    above = PARENTS.copy()
    for row in range(len(NAMES)):
        if lacking[above[row]]:
            above[row] = above[above[row]]
    implied = sent[above]
    implied[[HIPS, *_GIRDLES]] = True
    return sent, np.where(lacking[:, None], 0.0, REST - REST[above]), implied & ~lacking
