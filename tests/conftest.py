import pytest


@pytest.fixture
def scene():
    """An empty file at 30 frames a second."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    return bpy.context.scene
