"""What touches, the game and heat maps add to the extension."""

from typing import TYPE_CHECKING, Any

import bpy

from . import game_ui, heat_ui, monitor, properties, targets_ui, touch_ui

if TYPE_CHECKING:
    from .heat_overlay import HeatOverlay

_heat_overlay: "HeatOverlay | None" = None


def _draw_in_scene(context: Any) -> None:
    import gpu

    _draw_heat(context)
    gpu.state.depth_test_set("NONE")
    if monitor.touching:
        monitor.touching.draw()
    if game_ui.playing:
        from .game_overlay import draw_shapes

        draw_shapes(game_ui.playing)


def _draw_on_screen(context: Any) -> None:
    if game_ui.playing:
        from .game_overlay import draw_words

        draw_words(context, game_ui.playing)


def _draw_heat(context: Any) -> None:
    global _heat_overlay
    settings = context.scene.pose_retarget_heat
    entries = [entry for entry in targets_ui.present(settings) if entry.image] if settings.show else []
    if not entries:
        _close_heat_overlay()
        return
    from .heat_overlay import HeatOverlay

    _heat_overlay = _heat_overlay or HeatOverlay()
    _heat_overlay.draw(context, [entry for entry in entries if entry.target.visible_get(viewport=context.space_data)])


def _close_heat_overlay() -> None:
    global _heat_overlay
    if _heat_overlay:
        _heat_overlay.close()
        _heat_overlay = None


@bpy.app.handlers.persistent
def _let_go(*_: Any) -> None:
    """Before Blender frees the data that has been read. What is still wanted is read again."""
    monitor.stop()
    _close_heat_overlay()


@bpy.app.handlers.persistent
def _leave_file(*_: Any) -> None:
    game_ui.stop()
    _let_go()


def register() -> None:
    monitor.register()


def unregister() -> None:
    _leave_file()
    monitor.unregister()


CLASSES = (*properties.CLASSES, *targets_ui.CLASSES, *touch_ui.CLASSES, *game_ui.CLASSES, *heat_ui.CLASSES)
SCENE_PROPERTIES = properties.SCENE_PROPERTIES
HANDLERS = {"save_pre": monitor.keep, "undo_pre": _let_go, "redo_pre": _let_go, "load_pre": _leave_file}
OVERLAYS = {"POST_VIEW": _draw_in_scene, "POST_PIXEL": _draw_on_screen}
