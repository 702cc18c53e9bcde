"""The Virtual Motion Capture protocol, as its receiver (the "marionette").

Nothing marks the end of a frame. Messages come in rounds: a round ends when a bone comes again, and is given out
sooner, as soon as it holds all that the last rounds held. What comes after that replaces the frame that was given out.
"""

import math
from typing import Any

import numpy as np

from .clock import Clock
from .osc import LOOPBACK, OscSource, are_coordinates
from .source import Frame, now
from .vmc_body import HIPS, JOINT_BONES, NAMES, POINTS, ROOT, ROW, joint_positions

BONE, ROOT_POSE, TIME = "/VMC/Ext/Bone/Pos", "/VMC/Ext/Root/Pos", "/VMC/Ext/T"
_TIME_ROW = len(NAMES)
_ROWS = {name.lower(): row for name, row in ROW.items() if row != ROOT and not POINTS[row]}
_ARMS = {ROW[JOINT_BONES["shoulder_l"]], ROW[JOINT_BONES["shoulder_r"]]}
_BURST = 0.003  # seconds; the messages of one frame are closer together than this
_RESTART = 1.0  # after a silence this long, it may be another avatar
_CONVINCING = 4  # rounds


class Vmc(OscSource):
    joints, layout = tuple(JOINT_BONES), "vmc"
    wanted = tuple(f"{address}\0".encode() for address in (BONE, ROOT_POSE, TIME))
    unused = (b"/VMC/",)
    _sent: float | None

    def __init__(self, port: int, host: str = LOOPBACK) -> None:
        super().__init__(port, host)
        self._clock, self._latest = Clock(), -math.inf
        self._forget()

    def handle(self, address: str, values: list[Any], arrived: float) -> bool:
        if address == TIME:
            if not (values and isinstance(values[0], float | int) and math.isfinite(values[0])):
                return False
            self._enter(_TIME_ROW, arrived)
            self._sent = float(values[0])
            return True
        pose = values[1:8]
        if not (are_coordinates(pose, 7) and isinstance(values[0], str) and math.hypot(*pose[3:]) > 1e-3):
            return False
        row = ROOT if address == ROOT_POSE else _ROWS.get(values[0].lower())
        if row is not None:  # the others are fingers and the jaw
            self._enter(row, arrived)
            self._bones[row] = pose
        return True

    def take(self, datagram: bytes, arrived: float) -> None:
        super().take(datagram, arrived)
        if self._usual and self._round >= self._usual:
            self._give_out()

    def unfinished(self) -> list[Frame]:
        if not self._changed:
            return []
        self.wait(max(self._latest + _BURST - now(), 0.0))
        frames = self.read()
        self._give_out()
        return frames + self.read()

    def _forget(self) -> None:
        self._bones: dict[int, list[float]] = {}
        self._usual: set[int] = set()
        self._last_round: set[int] = set()
        self._opener: int | None = None
        self._resumers: list[int | None] = []
        self._new_round()

    def _new_round(self) -> None:
        self._round: set[int] = set()
        self._time: float | None = None
        self._sent = None
        self._changed = False
        self._pause = _BURST
        self._resumer: int | None = None  # what came after the round's longest pause

    def _enter(self, row: int, arrived: float) -> None:
        pause = arrived - self._latest
        if pause > _RESTART:
            self._give_out()
            self._forget()
        elif row in self._round or row == self._opener:
            self._end_round()
        if not self._round:
            self._began = arrived
        if self._opener is None:
            self._opener = row
        if pause > self._pause:
            self._pause, self._resumer = pause, row
        self._round.add(row)
        self._latest, self._changed = arrived, True

    def _end_round(self) -> None:
        self._give_out()
        if self._has_bones():
            self._usual, self._last_round = self._round | self._last_round, self._round
            # Having joined in the middle of a frame, we find the true start by the pause before it.
            self._resumers = [*self._resumers[1 - _CONVINCING :], self._resumer]
            convinced = self._resumer is not None and self._resumers.count(self._resumer) == _CONVINCING
            if convinced and self._opener not in (_TIME_ROW, ROOT, HIPS):
                self._opener = self._resumer
        else:
            self._opener = None
        self._new_round()

    def _has_bones(self) -> bool:
        return bool(self._round - {ROOT, _TIME_ROW})

    def _give_out(self) -> None:
        changed, self._changed = self._changed, False
        if not (changed and self._has_bones() and (HIPS in self._bones or self._bones.keys() >= _ARMS)):
            return
        if self._time is None:
            self._time = self._clock.advance(self._began, self._sent)
        self._clock.match(self._sent)
        positions = joint_positions(self._bones)
        self.frames.append(Frame("avatar", self._time, self._latest, positions, np.isfinite(positions[:, 0]) * 1.0))
