"""The public calls. They work without `register()`, and raise `RetargetError` with a message for the user."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .cleanup.settings import RAW, Cleanup, Feet, KeyReduction, Levelling, Repair, Smoothing
from .core.errors import RetargetError
from .core.take import Take
from .recordings import ReadOptions, read_take, write_take
from .retarget.settings import BakeSettings

if TYPE_CHECKING:
    from bpy.types import Action, Image, Object

    from .analysis.motion_match import MotionMatch
    from .analysis.pose_match import PoseMatch
    from .analysis.touches import Touch
    from .blender.live.driver import LiveDriver

__all__ = [
    "Cleanup",
    "Feet",
    "KeyReduction",
    "Levelling",
    "ReadOptions",
    "Repair",
    "RetargetError",
    "Smoothing",
    "Take",
    "bake",
    "find_touches",
    "match_motion",
    "match_pose",
    "paint_heat",
    "read_take",
    "start_live",
    "write_take",
]


def bake(
    source: str | os.PathLike[str] | Take,
    armature: Object,
    *,
    raw: bool = False,
    travel: str = "hips",
    mirror: bool = False,
    mask: str = "all",
    frames: tuple[int, int] | None = None,
    key_ik: bool = False,
    cleanup: Cleanup | None = None,
) -> Action:
    """Key a recording or a take onto an armature as a new action, starting at the scene's first frame."""
    from .blender.baking import bake_take

    settings = BakeSettings(travel, mirror, mask, frames, key_ik, RAW if raw else cleanup or Cleanup())
    return bake_take(source if isinstance(source, Take) else read_take(os.fspath(source)), armature, settings).action


def start_live(
    armature: Object, protocol: str, *, port: int | None = None, raw: bool = False, **options: Any
) -> LiveDriver:
    """Drive an armature from a live source until the driver's `stop()`."""
    from .blender.live.driver import start_live

    return start_live(armature, protocol, port=port, raw=raw, **options)


def match_pose(
    armature: Object, reference: Action, *, frame: float | None = None, mirrored: bool = False, **options: Any
) -> PoseMatch:
    """Score the armature's present pose against a frame of an action."""
    from .blender.match.scoring import match_pose

    return match_pose(armature, reference, frame=frame, mirrored=mirrored, **options)


def match_motion(armature: Object, action: Action, reference: Action, **options: Any) -> MotionMatch:
    """Score one action against another after aligning them in time."""
    from .blender.match.scoring import match_motion

    return match_motion(armature, action, reference, **options)


def find_touches(armature: Object, objects: Iterable[Object], **options: Any) -> list[Touch]:
    """Each contact between the body and the meshes over the scene's frame range."""
    from .blender.touch.finding import find_touches

    return find_touches(armature, objects, **options)


def paint_heat(armature: Object, mesh_object: Object, *, source: str = "gaze", **options: Any) -> Image:
    """Where the character looked at, or touched, a UV-mapped mesh over the scene's frame range."""
    from .blender.touch.heat import paint_heat

    return paint_heat(armature, mesh_object, source=source, **options)
