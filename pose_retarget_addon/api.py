"""The public calls. They work without `register()`, and raise `RetargetError` with a message for the user."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from .core.errors import RetargetError
from .core.take import Take
from .recordings import read_take, write_take
from .recordings.options import ReadOptions
from .retarget.settings import BakeSettings

if TYPE_CHECKING:
    from bpy.types import Action, Object

__all__ = ["ReadOptions", "RetargetError", "Take", "bake", "read_take", "write_take"]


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
) -> Action:
    """Key a recording or a take onto an armature as a new action, starting at the scene's first frame."""
    from .blender.baking import bake_take

    settings = BakeSettings(travel, mirror, mask, frames, key_ik)
    return bake_take(source if isinstance(source, Take) else read_take(source), armature, settings).action
