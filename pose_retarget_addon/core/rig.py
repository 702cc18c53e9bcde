"""An armature as plain arrays, and which of its bones are the humanoid."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Rig:
    """Bones in the rest pose, parents first."""

    names: tuple[str, ...]
    parents: tuple[int, ...]  # the bone that each one moves with, or -1
    rest: np.ndarray  # (bones, 4, 4), armature space
    to_world: np.ndarray  # (4, 4), the object's transform
    movable: np.ndarray  # (bones,), True where location is neither locked nor held by a connection
    inherits_rotation: np.ndarray  # (bones,)
    local_location: np.ndarray  # (bones,), True where location is along the bone's own axes
    deforms: np.ndarray  # (bones,)
    rotation_locks: np.ndarray  # (bones, 3)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.names)}

    @cached_property
    def heads(self) -> np.ndarray:
        """(bones, 3), world space."""
        return self.rest[:, :3, 3] @ self.to_world[:3, :3].T + self.to_world[:3, 3]

    def lineage(self, bone: int) -> list[int]:
        """The bone, then its ancestors up to the top."""
        line = []
        while bone >= 0:
            line.append(bone)
            bone = self.parents[bone]
        return line


@dataclass(frozen=True)
class BoneMap:
    """Joint name to the bone whose head is at that joint, and which turns the part beyond it.

    `shoulder_l` is the upper arm, `hip_l` the thigh, `spine` the lowest spine bone and `chest` the highest. `hand_l`,
    `thumb_l`, `index_l` and `little_l` are the first joints of fingers: they only tell how the hand lies. `root` is the
    bone on the floor above the hips, if there is one. Bones between two mapped ones are found by ancestry.
    """

    bones: dict[str, str]
    family: str = ""  # how the map was found, for the user
    doubts: dict[str, str] = field(default_factory=dict)  # joint name to the reason
    # Where controls are driven, the bones that show the result.
    shown_by: dict[str, str] = field(default_factory=dict)

    @property
    def landmarks(self) -> dict[str, str]:
        """The bones whose evaluated heads are the character's joints."""
        return self.bones | self.shown_by
