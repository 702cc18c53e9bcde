"""Film a known motion on a skinned rig."""

import json
import math

import bpy
from mathutils import Vector

from pose_retarget_addon import api
from pose_retarget_addon.demo.motion import demo_take

from support import SHARED
from support.measuring import world_heads

RIG = SHARED / "rigs" / "biped_rocketbox"
_SKIN, _DARK = (0.72, 0.42, 0.3), (0.03, 0.02, 0.02)
# The rig has no textures, so it is dressed by the bone that holds each vertex.
_CLOTHES = {
    ("Spine", "Clavicle", "UpperArm"): (0.55, 0.06, 0.05),
    ("Pelvis", "Thigh", "Calf"): (0.04, 0.08, 0.25),
    ("Foot", "Toe", "REye", "LEye", "Eyebrow"): _DARK,
    ("Lip", "lip"): (0.5, 0.16, 0.14),
}


def open_rig(rate):
    bpy.ops.wm.open_mainfile(filepath=f"{RIG}.blend")
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base, scene.frame_start = rate, 1, 1
    return bpy.data.objects["Bip01"]


def played_joints(armature):
    """By name, (frames, 3), from the bones as Blender evaluates them."""
    bones = json.loads(RIG.with_suffix(".json").read_text())["landmarks"]
    frames = range(1, round(armature.animation_data.action.frame_range[1]) + 1)
    return world_heads(armature, bones, frames)


def film(path, take=None, rate=10, camera=(-4.4, -3.0, 1.2), size=(640, 360)):
    """Render the take (the demo's walk, turn and wave) through a 65° lens, and give the true joints."""
    armature = open_rig(rate)
    api.bake(demo_take() if take is None else take, armature)
    truth, scene = played_joints(armature), bpy.context.scene
    middle = (truth["hips"].min(axis=0) + truth["hips"].max(axis=0)) / 2
    set_stage(scene, camera, middle, size)
    scene.frame_end = len(truth["hips"])
    render = scene.render
    render.image_settings.file_format, render.filepath, render.use_file_extension = "FFMPEG", str(path), False
    render.ffmpeg.format, render.ffmpeg.codec, render.ffmpeg.constant_rate_factor = "MPEG4", "H264", "HIGH"
    bpy.ops.render.render(animation=True)
    return truth


def set_stage(scene, camera, target, size):
    _dress(next(found for found in scene.objects if found.type == "MESH"))
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location, scene.camera.data.angle = camera, math.radians(65)
    scene.camera.rotation_euler = (Vector(target) - Vector(camera)).to_track_quat("-Z", "Y").to_euler()
    scene.world = bpy.data.worlds.new("World")
    scene.world.color = (0.6, 0.6, 0.56)
    scene.render.engine, scene.display.render_aa = "BLENDER_WORKBENCH", "FXAA"
    scene.display.shading.color_type, scene.view_settings.view_transform = "VERTEX", "Standard"
    scene.view_settings.exposure = 0.7
    (scene.render.resolution_x, scene.render.resolution_y), scene.render.resolution_percentage = size, 100


def _dress(body):
    colours = body.data.color_attributes.new("Clothes", "FLOAT_COLOR", "POINT")
    body.data.color_attributes.active_color = colours
    for vertex, slot in zip(body.data.vertices, colours.data, strict=True):
        bone = body.vertex_groups[max(vertex.groups, key=lambda held: held.weight).group].name
        worn = (colour for words, colour in _CLOTHES.items() if any(word in bone for word in words))
        place = body.matrix_world @ vertex.co
        hair = bone.endswith("Head") and place.z > 1.78 - 1.2 * max(place.y + 0.04, 0)
        slot.color = (*(_DARK if hair else next(worn, _SKIN)), 1)
