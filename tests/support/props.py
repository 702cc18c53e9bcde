"""Things for a character to touch and look at."""

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

from pose_retarget_addon.blender.compat import curves_of

EYES = 1.65  # about how high the mannequin's are


def add(name, build=None, location=(0, 0, 0)):
    made = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    bpy.context.scene.collection.objects.link(made)
    if build:
        mesh = bmesh.new()
        mesh.loops.layers.uv.new()
        build(mesh)
        mesh.to_mesh(made.data)
    made.location = location
    return made


def ball(location, radius=0.015, name="Ball"):
    return add(
        name,
        lambda m: bmesh.ops.create_uvsphere(m, u_segments=32, v_segments=16, radius=radius, calc_uvs=True),
        location,
    )


def box(location, size, name="Box"):
    made = add(name, lambda m: bmesh.ops.create_cube(m, size=1, calc_uvs=True), location)
    made.scale = size
    return made


def wall(location=(0, -2, EYES), width=2, cuts=1, name="Wall"):
    """Upright and square. U runs along +X and V up."""
    upright = Matrix.Rotation(np.pi / 2, 4, "X")
    options = {"x_segments": cuts, "y_segments": cuts, "size": width / 2, "matrix": upright, "calc_uvs": True}
    return add(name, lambda m: bmesh.ops.create_grid(m, **options), location)


def key(owner, path, values):
    """`values` is by frame, with straight lines between."""
    for frame, value in values.items():
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)
    for curve in curves_of(owner.id_data.animation_data.action):
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"


def heat_of(image):
    pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return pixels[..., 3]


def wall_places(size, width=2):
    """(size, size) each: how far across and up from the wall's middle each pixel is."""
    along = ((np.arange(size) + 0.5) / size - 0.5) * width
    return np.meshgrid(along, along)


def centre_of(heat, width=2):
    return np.array([(heat * places).sum() / heat.sum() for places in wall_places(len(heat), width)])
