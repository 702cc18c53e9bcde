"""Keeps the touch highlight and the live heat maps going for as long as a character is live. Light to import."""

import time
from typing import TYPE_CHECKING, Any

import bpy

from ...core.errors import RetargetError
from .. import ui
from ..live import session
from .targets_ui import present

if TYPE_CHECKING:
    from .live_work import LiveHeat, LiveTouches

touching: "LiveTouches | None" = None
heating: "LiveHeat | None" = None
_clock = 0.0
_failed_on: tuple[Any, ...] | None = None  # what the highlight was refused for, so that it is said once
_INTERVAL = 0.025  # seconds; live ticks come faster than any source's frames
_LONGEST_TICK = 0.5  # seconds; a stall is not dwell


def needs_animation(context: Any) -> str | None:
    live = session.tracking(context.scene.pose_retarget.armature) is not None
    return "The character is live. Stop the source and bake a take first" if live else None


def tick() -> None:
    """After each live tick."""
    global _clock
    scene: Any = bpy.context.scene
    now = time.monotonic()
    if now - _clock < _INTERVAL:
        return
    seconds, _clock = min(now - _clock, _LONGEST_TICK), now
    try:
        _follow_touches(scene, now)
        _follow_heat(scene, seconds)
    except ReferenceError:  # an object was deleted; the next tick starts afresh without it
        stop()
    if (touching or heating) and not bpy.app.timers.is_registered(_watch):
        bpy.app.timers.register(_watch)


def _follow_touches(scene: Any, now: float) -> None:
    global touching, _failed_on
    settings = scene.pose_retarget_touch
    targets = [entry.target for entry in present(settings)] if settings.highlight else []
    made_from = tuple(used.session_uid for used in (*targets, *session.driven_armatures()))
    if touching and touching.made_from != made_from:
        touching.close()
        touching = None
    if targets and made_from != _failed_on:
        from .live_work import LiveTouches

        try:
            touching = touching or LiveTouches(made_from)
            touching.step([a for a in session.driven_armatures() if session.tracking(a)], targets, now)
        except RetargetError as error:
            _failed_on = made_from
            ui.show_error(str(error))


def _follow_heat(scene: Any, seconds: float) -> None:
    global heating
    settings, armature = scene.pose_retarget_heat, scene.pose_retarget.armature
    if not (settings.live and armature and present(settings)) or session.tracking(armature) is None:
        _stop_heat()
        return
    from .live_work import LiveHeat, heat_inputs

    try:
        if heating and (heating.made_from != heat_inputs(scene) or not heating.reader.fits(armature)):
            _stop_heat()
        if not session.tracking(armature) or armature.mode == "EDIT":
            if heating:
                heating.interrupt()
        elif heating:
            heating.step(scene, seconds)
        else:
            heating = LiveHeat(scene)
    except RetargetError as error:
        _stop_heat()
        settings.live = False
        ui.show_error(str(error))


def _watch() -> float | None:
    """No tick comes to say that the source has stopped."""
    if session.drivers and (touching or heating):
        return 0.25
    stop()
    ui.redraw()
    return None


@bpy.app.handlers.persistent
def keep(*_: Any) -> None:
    """Put the heat so far into the images, and those into the file."""
    if heating:
        heating.write(pack=True)


def _stop_heat() -> None:
    global heating
    if heating:
        ended, heating = heating, None
        ended.close()


def stop() -> None:
    global touching, _failed_on
    _stop_heat()
    if touching:
        touching.close()
    touching = _failed_on = None


def register() -> None:
    session.listeners.append(tick)


def unregister() -> None:
    session.listeners.remove(tick)
    stop()
    if bpy.app.timers.is_registered(_watch):
        bpy.app.timers.unregister(_watch)
