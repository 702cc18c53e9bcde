"""Finding the humanoid in an armature."""

from ...core.errors import RigError
from ...core.rig import BoneMap, Rig
from .names import readings

REQUIRED = ("pelvis", "shoulder_l", "shoulder_r", "hip_l", "hip_r")


def map_rig(rig: Rig) -> BoneMap:
    for reading in readings(rig):
        found = {joint: bones[0] for joint, bones in reading.choices.items() if bones}
        if all(joint in found for joint in REQUIRED):
            right = rig.lineage(found["shoulder_r"])
            line = [bone for bone in rig.lineage(found["shoulder_l"]) if bone in right]
            spine = [b for b in line if b not in rig.lineage(found["pelvis"]) and b != found.get("neck")]
            if spine:
                found |= {"spine": spine[-1], "chest": spine[0]}
            return BoneMap({joint: rig.names[bone] for joint, bone in found.items()}, reading.family)
    raise RigError("No hips, arms and legs were found in this armature. Pick a humanoid character.")
