"""What every operator and panel shares."""

import textwrap
from typing import Any

import bpy

from ..core.errors import RetargetError

TAB = "Pose Retarget"
MAIN_PANEL = "POSE_RETARGET_PT_main"


class Operator(bpy.types.Operator):
    """Override `run`, and `obstacle` where the button is not always usable."""

    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        """Why the button is off, if it is."""
        return None

    @classmethod
    def poll(cls, context: Any) -> bool:
        reason = cls.obstacle(context)
        if reason:
            cls.poll_message_set(reason)
        return not reason

    def run(self, context: Any) -> str | None:
        """Do the work, and give a line for the status bar if there is something to say."""
        raise NotImplementedError

    def execute(self, context: Any) -> Any:
        try:
            said = self.run(context)
        except (RetargetError, OSError) as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if said:
            self.report({"INFO"}, said)
        redraw()
        return {"FINISHED"}


class Panel(bpy.types.Panel):
    """A closed sub-panel of the main one, unless it says otherwise."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = TAB
    bl_parent_id = MAIN_PANEL
    bl_options = {"DEFAULT_CLOSED"}


def paragraph(layout: Any, text: str, icon: str = "NONE") -> None:
    """A label that wraps to the sidebar's width."""
    context: Any = bpy.context
    room = context.region.width / context.preferences.system.ui_scale - (65 if icon == "NONE" else 85)
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(textwrap.wrap(text, max(16, int(room / 5.8)))):
        column.label(text=line, icon=icon if number == 0 or icon == "NONE" else "BLANK1", translate=False)


def redraw() -> None:
    manager: Any = bpy.context.window_manager
    for window in manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()
