"""Blender's entry point; it must stand beside the manifest."""

from .pose_retarget_addon.blender.registration import register, unregister

__all__ = ["register", "unregister"]
