"""A take onto an armature, as a new action."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..core.errors import RetargetError, RigError
from ..core.progress import Job, finish, within
from ..core.take import Take
from ..retarget.binding import Binding, Poses
from ..retarget.offline import retarget_take
from ..retarget.settings import BakeSettings
from .armature import require_armature
from .channels import bone_path, disturbed_channels, rotation_channel, rotation_values
from .character import Character, read_character
from .compat import assign_action
from .keys import Track, write_tracks
from .loans import give_back

_DEFAULTS = BakeSettings()


@dataclass(frozen=True)
class BakeResult:
    action: Any
    summary: tuple[str, ...]
    warnings: tuple[str, ...]
    stretches: tuple[tuple[int, int, str], ...] = ()  # first frame, last frame, and why they deserve a look


def scene_rate(scene: Any) -> float:
    return scene.render.fps / scene.render.fps_base


def bind(armature: Any, settings: BakeSettings = _DEFAULTS) -> tuple[Character, Binding]:
    """Check that the armature can be driven now, and work out how."""
    if require_armature(armature).mode == "EDIT":
        raise RigError(f'"{armature.name}" is in Edit Mode. Leave it, then try again.')
    if armature.library:
        raise RigError(f'"{armature.name}" is linked. Make a library override (Object > Library Override > Make).')
    if armature.animation_data and armature.animation_data.use_tweak_mode:
        raise RigError(f'An NLA strip of "{armature.name}" is being edited. Leave tweak mode (Tab), then try again.')
    bpy.context.view_layer.update()  # type: ignore[union-attr]  # a script may have just moved the object
    character = read_character(armature, key_ik=settings.key_ik)
    return character, Binding(character.rig, character.bone_map, character.attachments, settings.travel, settings.mask)


def bake_take(take: Take, armature: Any, settings: BakeSettings = _DEFAULTS) -> BakeResult:
    return finish(baking(take, armature, settings))


def baking(take: Take, armature: Any, settings: BakeSettings = _DEFAULTS) -> Job[BakeResult]:
    """The scene is untouched until the last step, so stopping early leaves it as it was."""
    scene: Any = bpy.context.scene
    character, binding = bind(armature, settings)
    if not binding.turned:
        raise RigError(f'"{armature.name}" has no bones in the mask "{settings.mask}". Choose another mask.')
    motion = yield from within(retarget_take(take, binding, scene_rate(scene), settings), 0, 0.5)
    frames = scene.frame_start + np.arange(len(motion.take))
    first, last = settings.frames or (frames[0], frames[-1])
    keyed = slice(np.searchsorted(frames, first), np.searchsorted(frames, last, "right"))
    if not len(frames[keyed]):
        raise RetargetError(
            f"The take covers frames {frames[0]} to {frames[-1]}, none of {first} to {last}. Change the range."
        )
    poses = Poses(motion.poses.rotations[keyed], motion.poses.locations[keyed])

    action = bpy.data.actions.new(take.name)
    try:
        give_back(armature)
        tracks = _tracks(armature, character, binding, poses)
        keys = yield from within(write_tracks(action, armature, tracks, frames[keyed]), 0.5, 1)
        _assign(armature, action)
    except BaseException:
        bpy.data.actions.remove(action)
        raise

    summary = [f"Frames {frames[keyed][0]} to {frames[keyed][-1]}, {len(binding.turned)} bones, {keys:,} keys"]
    if character.switches:
        summary.append("Switches keyed: " + ", ".join(switch.label for switch in character.switches))
    warnings = [*take.warnings, *(f"Check the bone map: {doubt}" for doubt in character.bone_map.doubts.values())]
    if binding.travel != settings.travel:
        warnings.append("The rig has no root bone above its hips, so the travel is on the hips.")
    return BakeResult(action, tuple(summary), tuple(warnings))


def _tracks(armature: Any, character: Character, binding: Binding, poses: Poses) -> list[Track]:
    tracks = [Track(name, bone_path(name, "location"), poses.locations[:, i]) for i, name in enumerate(binding.moved)]
    for i, name in enumerate(binding.turned):
        mode = armature.pose.bones[name].rotation_mode
        tracks.append(
            Track(name, bone_path(name, rotation_channel(mode)), rotation_values(poses.rotations[:, i], mode))
        )
    for name, channel, rest in disturbed_channels(armature, binding.turned, binding.moved, binding.resting):
        tracks.append(Track(name, bone_path(name, channel), np.array([rest])))
    return tracks + [Track("Switches", switch.data_path, np.array([[switch.value]])) for switch in character.switches]


def _assign(armature: Any, action: Any) -> None:
    give_back(armature)
    earlier = armature.animation_data and armature.animation_data.action
    assign_action(armature, action)
    # An action with no user is dropped on saving.
    if earlier and not earlier.users and not earlier.library:
        earlier.use_fake_user = True
    armature.update_tag(refresh={"TIME"})
