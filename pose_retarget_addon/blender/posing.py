"""Posing a rig without keys, for previews and live work."""

from typing import Any

import numpy as np
from mathutils import Quaternion

from ..retarget.binding import Binding, Poses
from .channels import disturbed_channels
from .character import Character, set_switch
from .loans import borrow, find_object, give_back, is_borrowed

_QUATERNION = 0  # among the rotation modes


class Puppet:
    """Keeps only names and numbers: bones and objects may be freed between any two calls."""

    def __init__(self, armature: Any, character: Character, binding: Binding) -> None:
        self.uid: int = armature.session_uid
        self.switches, self.binding = character.switches, binding
        self.names = armature.pose.bones.keys()
        self.turned, self.moved = (
            [self.names.index(name) for name in names] for names in (binding.turned, binding.moved)
        )
        self.lent = False

    @property
    def armature(self) -> Any:
        """None once it is deleted."""
        return find_object(self.uid)

    def fits(self, armature: Any) -> bool:
        return armature.pose.bones.keys() == self.names

    def show(self, poses: Poses, frame: int = -1) -> bool:
        """False if the rig is gone or its bones have changed, so that it must be bound again. Waits out Edit Mode."""
        armature = self.armature
        if armature is None or not self.fits(armature):
            return False
        if armature.mode == "EDIT":
            return True
        if not self.lent or not is_borrowed(armature):
            self._borrow(armature)
        bones = armature.pose.bones
        for channel, rows, values in (
            ("rotation_quaternion", self.turned, poses.rotations[frame]),
            ("location", self.moved, poses.locations[frame]),
        ):
            every = np.empty((len(bones), values.shape[1]), np.float32)
            bones.foreach_get(channel, every.ravel())
            every[rows] = values
            bones.foreach_set(channel, every.ravel())
        modes = np.empty(len(bones), np.int32)
        bones.foreach_get("rotation_mode", modes)
        for i in np.flatnonzero(modes[self.turned] != _QUATERNION):
            bone, turn = bones[self.turned[i]], Quaternion(poses.rotations[frame, i])
            if bone.rotation_mode == "AXIS_ANGLE":
                bone.rotation_axis_angle = (turn.angle, *turn.axis[:])
            else:
                bone.rotation_euler = turn.to_euler(bone.rotation_mode)
        armature.update_tag(refresh={"DATA"})
        return True

    def release(self) -> None:
        if armature := self.armature:
            give_back(armature)

    def _borrow(self, armature: Any) -> None:
        binding, bones = self.binding, armature.pose.bones
        give_back(armature)
        disturbed = list(disturbed_channels(armature, binding.turned, binding.moved, binding.resting))
        borrow(armature, binding.turned + binding.resting, self.switches)
        for name, channel, rest in disturbed:
            setattr(bones[name], channel, rest)
        for switch in self.switches:
            set_switch(armature, switch, switch.value)
        self.lent = True
        armature.update_tag()
