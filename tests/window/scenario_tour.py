"""One sitting on a Mixamo character: a file, live from its replay, a recording, a match, and export and import."""

from functools import partial
from pathlib import Path

import bpy
import numpy as np

SHARED = Path(__file__).resolve().parents[3] / "shared"


def scenario(ui):
    def settings():
        return bpy.context.scene.pose_retarget

    def shows(words):
        yield from ui.wait_until(lambda: ui.region().tag_redraw() or words in ui.text(), repr(words))

    def heads(armature, frames):
        names, rows = bpy.data.actions["Take 1"].groups.keys(), []
        for frame in frames:
            bpy.context.scene.frame_set(frame)
            rows.append([armature.matrix_world @ armature.pose.bones[name].head for name in names])
        return np.array(rows)

    bpy.data.objects.remove(bpy.data.objects["Cube"])
    with bpy.data.libraries.load(str(SHARED / "rigs" / "mixamo_fbx.blend")) as (theirs, ours):
        ours.objects = theirs.objects
    for added in ours.objects:
        bpy.context.collection.objects.link(added)
    yield from ui.open_tab()
    yield from ui.screenshot("1-start")
    yield from ui.click("Open Recording")
    yield from ui.choose_file(SHARED / "recordings" / "points.txt")
    yield from shows("Mixamo")
    yield from ui.screenshot("2-opened")
    yield from ui.click("Bake")
    yield from shows("Foot contacts")
    yield from ui.screenshot("3-baked")

    yield from ui.open_panel("Live")
    live = bpy.context.scene.pose_retarget_live
    live.protocol, live.countdown = "replay", 0
    yield from ui.click("Connect")
    yield from shows("Tracking")
    yield from ui.click("Record")
    yield from shows("0:02")
    yield from ui.screenshot("4-recording")
    yield from ui.click("pose_retarget.live_stop")
    yield from ui.wait_until(lambda: "Take 1" in bpy.data.actions, "the recorded action")
    yield from ui.screenshot("5-recorded")
    yield from ui.click("Disconnect")
    yield from ui.close_panel("Live")
    assert settings().armature.animation_data.action.name == "Take 1"

    yield from ui.open_panel("Match")
    yield from ui.click("Use Current Pose")
    yield from shows("100%")
    bpy.context.scene.frame_set(30)
    yield from ui.screenshot("6-match")

    frames, operators = range(2, 40, 9), bpy.ops
    wanted = heads(settings().armature, frames)
    for suffix, export, restore in (
        ("glb", operators.export_scene.gltf, operators.import_scene.gltf),
        ("fbx", partial(operators.export_scene.fbx, bake_anim_simplify_factor=0), operators.import_scene.fbx),
    ):
        path, before, actions = str(ui.folder / f"tour.{suffix}"), set(bpy.data.objects), bpy.data.actions.keys()
        with ui.in_viewport():
            export(filepath=path)
            restore(filepath=path)
        added = set(bpy.data.objects) - before
        (back,) = (each for each in added if each.type == "ARMATURE")
        # Every action comes back, and the first one plays.
        back.animation_data.action = next(a for a in bpy.data.actions if a.name not in actions and "Take 1" in a.name)
        apart = np.linalg.norm(heads(back, frames) - wanted, axis=2)
        assert apart.max() < 0.0005, f"{suffix}: {apart.max()} m"
        yield from ui.screenshot(f"7-{suffix}")
        bpy.data.batch_remove([*added, *(a for a in bpy.data.actions if a.name not in actions)])
