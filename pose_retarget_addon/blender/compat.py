"""Everything that differs between Blender 4.2, 4.5 and 5.x."""

from collections.abc import Callable
from typing import Any

import bpy

_SLOTTED = bpy.app.version >= (4, 4)


def curve_maker(action: Any, owner: Any) -> Callable[[str, int, str], Any]:
    """For a new action: a function from (data path, index, group name) to a new F-Curve."""
    holder = action
    if _SLOTTED:
        slot = action.slots.new("OBJECT", owner.name)
        holder = action.layers.new("Layer").strips.new(type="KEYFRAME").channelbag(slot, ensure=True)

    def make(data_path: str, index: int, group: str) -> Any:
        curve = holder.fcurves.new(data_path, index=index)
        curve.group = holder.groups.get(group) or holder.groups.new(group)
        return curve

    return make


def curves_of(action: Any) -> list[Any]:
    """The F-Curves of every slot."""
    if not _SLOTTED:
        return list(action.fcurves)
    return [c for layer in action.layers for strip in layer.strips for bag in strip.channelbags for c in bag.fcurves]


def slot_name(owner: Any) -> str:
    """The assigned slot, to give back to `assign_action` later."""
    slot = owner.animation_data.action_slot if _SLOTTED and owner.animation_data else None
    return slot.identifier if slot else ""


def assign_action(owner: Any, action: Any, slot: str = "") -> None:
    data = owner.animation_data or owner.animation_data_create()
    data.action = action
    if _SLOTTED and action is not None:
        data.action_slot = action.slots.get(slot) or data.action_slot or next(iter(data.action_suitable_slots), None)


def turns_videos_upright() -> bool:
    """Whether a movie is shown with the rotation that a phone stored in it."""
    return bpy.app.version >= (4, 4)


def curves_by_slot(action: Any) -> dict[str, list[Any]]:
    """By the slot's identifier, which is "OB" and its name. Before slots, all are under an empty one."""
    if not _SLOTTED:
        return {"": list(action.fcurves)}
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
    return {bag.slot.identifier: list(bag.fcurves) for bag in bags}


def kept_path_options() -> Any:
    """For a path property that is saved with the file, and so may be relative to it."""
    return {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
