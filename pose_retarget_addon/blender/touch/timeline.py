"""Stepping through the scene's frames, and leaving it as it was."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

import bpy
import numpy as np

from ...core.errors import RetargetError
from ..channels import AT_REST
from .body import belongings
from .surfaces import Surfaces

_PHYSICS = ("CLOTH", "COLLISION", "DYNAMIC_PAINT", "FLUID", "PARTICLE_SYSTEM", "SOFT_BODY")


def in_scene(candidate: Any) -> Any:
    """The object, if it can be used."""
    scene: Any = bpy.context.scene
    try:
        if not isinstance(candidate, bpy.types.Object):
            raise RetargetError(f"{candidate!r} is not an object. Pick one from the scene.")
        if scene not in candidate.users_scene:
            raise RetargetError(f'"{candidate.name}" is not in this scene. Pick another object.')
    except ReferenceError:
        raise RetargetError("An object has been deleted. Pick another.") from None
    return candidate


def frame_range(scene: Any) -> range:
    return range(scene.frame_start, scene.frame_end + 1)


def metres(scene: Any) -> float:
    """The length of one of the scene's units."""
    return 1.0 if scene.unit_settings.system == "NONE" else scene.unit_settings.scale_length


@contextmanager
def playing(armature: Any, others: Iterable[Any]) -> Iterator[Surfaces]:
    """Inside, the frame may be changed and these objects are evaluated even if hidden. The character's skin is not."""
    context: Any = bpy.context
    scene, layer, needed = context.scene, context.view_layer, {in_scene(armature), *map(in_scene, others)}
    layer.update()
    with ExitStack() as undo:
        undo.callback(layer.update)
        for animated in scene.objects:
            if animated.animation_data:
                undo.callback(_keeping_pose(animated))
        undo.callback(_put, scene, "camera", scene.camera)  # markers may switch it
        undo.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        for skin in belongings(armature) - needed:
            if _only_for_show(skin):
                if skin.select_get():
                    undo.callback(_unless_deleted, skin.select_set, True)
                undo.callback(_unless_deleted, setattr, skin, "hide_viewport", False)
                skin.hide_viewport = True
        for hidden in needed:
            if hidden.hide_viewport:
                undo.callback(_unless_deleted, setattr, hidden, "hide_viewport", True)
                hidden.hide_viewport = False
            if not hidden.visible_get() and not hidden.hide_get() and hidden.name not in scene.collection.objects:
                scene.collection.objects.link(hidden)  # its collection is switched off
                undo.callback(_unless_deleted, scene.collection.objects.unlink, hidden)
        layer.update()
        try:
            yield undo.enter_context(closing(Surfaces()))
        except ReferenceError:
            raise RetargetError("An object was deleted while it was being measured. Try again.") from None


def _only_for_show(skin: Any) -> bool:
    """Deforming the skin is most of a frame's cost, but a hidden object drops out of every simulation."""
    simulated = skin.rigid_body or any(modifier.type in _PHYSICS for modifier in skin.modifiers)
    return skin.type == "MESH" and skin.mode == "OBJECT" and skin.visible_get() and not simulated


def _keeping_pose(animated: Any) -> Any:
    """A function that brings back what was moved by hand and not yet keyed, which a change of frame throws away."""
    own = {channel: getattr(animated, channel)[:] for channel in AT_REST}
    bones = {channel: _bone_values(animated, channel) for channel in AT_REST if animated.pose}

    def restore() -> None:
        for channel, value in own.items():
            if getattr(animated, channel)[:] != value:
                setattr(animated, channel, value)
        for channel, values in bones.items():
            if not np.array_equal(_bone_values(animated, channel), values):
                animated.pose.bones.foreach_set(channel, values)
                animated.update_tag(refresh={"DATA"})

    return lambda: _unless_deleted(restore)


def _bone_values(armature: Any, channel: str) -> np.ndarray:
    values = np.empty(len(armature.pose.bones) * len(AT_REST[channel]), np.float32)
    armature.pose.bones.foreach_get(channel, values)
    return values


def _put(owner: Any, name: str, value: Any) -> None:
    if getattr(owner, name) != value:
        _unless_deleted(setattr, owner, name, value)


def _unless_deleted(call: Any, *arguments: Any) -> None:
    with suppress(ReferenceError):
        call(*arguments)
