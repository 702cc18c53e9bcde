"""The harness's own check, on a panel whose behaviour is known."""

import bpy
from bpy_extras.io_utils import ImportHelper

chosen = []


class Choose(bpy.types.Operator, ImportHelper):
    bl_idname, bl_label = "harness.choose", "Choose"

    def execute(self, context):
        chosen.append(self.filepath)
        return {"FINISHED"}


class Top(bpy.types.Panel):
    bl_idname, bl_label, bl_category = "HARNESS_PT_top", "Top", "Harness"
    bl_space_type, bl_region_type = "VIEW_3D", "UI"

    def draw(self, context):
        self.layout.operator("mesh.primitive_monkey_add", text="Add One")
        self.layout.operator("harness.choose")
        self.layout.operator("pose.rot_clear")
        self.layout.prop(context.scene, "frame_end")


class Long(bpy.types.Panel):
    bl_idname, bl_label, bl_parent_id = "HARNESS_PT_long", "Long", "HARNESS_PT_top"
    bl_space_type, bl_region_type, bl_options = "VIEW_3D", "UI", {"DEFAULT_CLOSED"}

    def draw(self, context):
        for row in range(40):
            self.layout.label(text=f"Row {row}")
        self.layout.prop(context.scene, "use_gravity")


def scenario(ui):
    for each in (Choose, Top, Long):
        bpy.utils.register_class(each)
    yield from ui.open_tab("Harness")
    assert not ui.find("pose.rot_clear").enabled

    yield from ui.click("Add One")
    assert "Suzanne" in bpy.data.objects
    yield from ui.press("Z", ctrl=True)
    assert "Suzanne" not in bpy.data.objects

    yield from ui.fill("frame_end", 77)
    assert bpy.context.scene.frame_end == 77
    yield from ui.click("harness.choose")
    yield from ui.choose_file(ui.project / "LICENSE")
    assert chosen == [str(ui.project / "LICENSE")]
    yield from ui.screenshot("sidebar", sidebar=True)

    assert "Row 0" not in ui.text()
    yield from ui.open_panel("Long")
    assert "Row 0 Row 1" in ui.text()
    yield from ui.click("use_gravity")  # below the window's edge
    assert not bpy.context.scene.use_gravity
    yield from ui.screenshot("window")
