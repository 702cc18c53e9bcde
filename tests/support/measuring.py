"""Truth from Blender's own evaluation of a rig, and comparisons that use none of the product's mathematics."""

import bpy
import numpy as np

SEGMENTS = [
    (f"{a}_{side}", f"{b}_{side}")
    for a, b in (("shoulder", "elbow"), ("elbow", "wrist"), ("hip", "knee"), ("knee", "ankle"))
    for side in "lr"
]


def world_matrices(armature, bones, frames=None):
    """`bones` maps a label to a bone name. Gives label to (frames, 4, 4); with no frames, the present pose alone."""
    rows = []
    for frame in [None] if frames is None else frames:
        if frame is None:
            bpy.context.view_layer.update()
        else:
            bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        rows.append([np.array(armature.matrix_world @ armature.pose.bones[name].matrix) for name in bones.values()])
    return dict(zip(bones, np.array(rows).swapaxes(0, 1), strict=True))


def world_heads(armature, bones, frames=None):
    return {label: matrices[:, :3, 3] for label, matrices in world_matrices(armature, bones, frames).items()}


def world_turns(armature, bones, frames=None):
    """Each bone's rotation away from its rest pose, (frames, 3, 3)."""
    turns = {}
    for label, posed in world_matrices(armature, bones, frames).items():
        rest = np.array(armature.matrix_world @ armature.data.bones[bones[label]].matrix_local)
        turns[label] = posed[:, :3, :3] @ np.linalg.inv(rest[:3, :3])
    return turns


def degrees_between(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(-1)))


def turn_degrees(a, b):
    """The angle between rotation matrices."""
    return np.degrees(2 * np.arcsin(np.minimum(np.linalg.norm(a - b, axis=(-2, -1)) / 8**0.5, 1)))


def limb_errors(truth, heads, segments=SEGMENTS):
    """Degrees, (frames, segments), after the one turn about Z that fits best. Both are indexed by joint name."""
    wanted, got = (np.stack([track[b] - track[a] for a, b in segments], axis=1) for track in (truth, heads))
    flat_wanted, flat_got = (v[..., 0] + 1j * v[..., 1] for v in (wanted, got))
    lengths = np.linalg.norm(wanted, axis=-1) * np.linalg.norm(got, axis=-1)
    turned = flat_wanted * np.exp(1j * np.angle((flat_got * flat_wanted.conj() / lengths).sum()))
    return degrees_between(np.stack([turned.real, turned.imag, wanted[..., 2]], axis=-1), got)
