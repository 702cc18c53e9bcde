"""The Shape Game panel, and the clock that runs a round."""

import time
from typing import TYPE_CHECKING, Any

import bpy

from ...core.errors import RetargetError
from .. import ui

if TYPE_CHECKING:
    from .game_round import Round

playing: "Round | None" = None
_clock = 0.0


def start(scene: Any) -> None:
    global playing, _clock
    from .game_round import Round

    playing, _clock = Round(scene, seed=time.time_ns()), time.monotonic()
    if not bpy.app.timers.is_registered(tick):
        bpy.app.timers.register(tick)


def stop() -> None:
    global playing
    playing = None
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)


def tick() -> float | None:
    global playing, _clock
    now = time.monotonic()
    seconds, _clock = now - _clock, now
    if playing and not playing.paused:
        try:
            playing.advance(bpy.context.scene, seconds)
        except RetargetError as error:
            playing = None
            ui.show_error(str(error))
        ui.redraw()
    return 1 / 60 if playing else None


def _needs_round(context: Any) -> str | None:
    return None if playing else "The game has not started. Press Play"


class PlayGame(ui.Operator):
    bl_idname = "pose_retarget.play_game"
    bl_label = "Play"
    bl_description = "Drop shapes on the character as it moves, live, replayed or animated. Press again to pause"
    bl_options = set()
    obstacle = staticmethod(ui.needs_character)

    def run(self, context: Any) -> None:
        if playing:
            playing.paused = not playing.paused
        else:
            start(context.scene)


class ResetGame(ui.Operator):
    bl_idname = "pose_retarget.reset_game"
    bl_label = "Reset"
    bl_description = "Clear the shapes and the scores, and start again"
    bl_options = set()
    obstacle = staticmethod(_needs_round)

    def run(self, context: Any) -> None:
        start(context.scene)


class StopGame(ui.Operator):
    bl_idname = "pose_retarget.stop_game"
    bl_label = "Stop"
    bl_description = "End the game. It leaves nothing in the scene"
    bl_options = set()
    obstacle = staticmethod(_needs_round)

    def run(self, context: Any) -> None:
        stop()


class GamePanel(ui.Panel):
    bl_idname = "POSE_RETARGET_PT_game"
    bl_label = "Shape Game"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        settings, running = context.scene.pose_retarget_game, bool(playing and not playing.paused)
        row = layout.row(align=True)
        row.operator(PlayGame.bl_idname, text="Pause" if running else "Play", depress=running)
        row.operator(ResetGame.bl_idname)
        row.operator(StopGame.bl_idname)
        row.prop(settings, "mute", text="", icon="MUTE_IPO_OFF" if settings.mute else "MUTE_IPO_ON")
        if playing and not context.space_data.overlay.show_overlays:
            ui.paragraph(layout, "Turn on the viewport's overlays to see the game.", "ERROR")
        elif playing and len(playing.bodies) > 1:
            ui.paragraph(
                layout, "Touch a shape to claim it. Steal with head, hands or feet. A rival's limb pops yours."
            )
        else:
            ui.paragraph(layout, "Touch a shape twice with head, hand or foot to pop it.")
        column = ui.form(layout)
        for name in ("second", "drop_rate", "size", "gravity"):
            column.prop(settings, name)


CLASSES = (PlayGame, ResetGame, StopGame, GamePanel)
