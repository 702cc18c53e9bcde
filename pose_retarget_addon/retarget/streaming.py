"""One performer onto one rig as the frames arrive, with the passes that need no future."""

from dataclasses import replace

import numpy as np

from ..cleanup.causal import CausalCleaner
from ..cleanup.settings import Cleanup
from ..core.take import Take
from .aims import aims_for
from .binding import Binding, Poses
from .parts import Stance
from .placing import clearance, leg_joints
from .posture import measure_posture
from .solver import Solver

_BACKLOG = 8  # older frames than these no longer affect the newest pose
_LEARN_EVERY, _LEARN_FROM = 0.25, 40  # seconds between the samples that the posture is measured on, and how many
_FLOOR_FALL, _FLOOR_RISE = 0.5, 0.02  # legs a second


class LiveSolver:
    def __init__(self, binding: Binding, cleanup: Cleanup, mirror: bool = False) -> None:
        self.binding, self.cleanup, self.mirror = binding, cleanup, mirror
        self.cleaner = CausalCleaner(cleanup)
        self.joints: tuple[str, ...] = ()
        self.origin: np.ndarray | None = None
        self.time = self.sampled = -np.inf

    def step(self, frames: Take) -> Poses | None:
        """From the frames since the last call, the newest pose; None until there is a body to show."""
        frames = frames.frames(slice(-_BACKLOG, None)) if len(frames) > _BACKLOG else frames
        frame = self.cleaner.step(frames.mirrored() if self.mirror else frames)
        if frame is None:
            return None
        time = float(frame.times[0])
        elapsed, self.time = min(max(time - self.time, 0.0), 0.2), time
        self._learn(frame)
        return self.binding.pose(self._placed(self.solver.solve(frame.times, frame.positions), elapsed))

    def _learn(self, frame: Take) -> None:
        """The posture is measured over the first seconds, and again whenever a joint is seen for the first time."""
        figure = self.binding.figure
        if frame.joints != self.joints:
            self.joints, self.samples, self.sampled = frame.joints, [frame.positions], self.time
            aims = aims_for(frame.joints, figure.straight)
            self.solver = Solver(figure, aims, measure_posture(aims, frame.positions, self.mirror))
        elif len(self.samples) < _LEARN_FROM and abs(self.time - self.sampled) >= _LEARN_EVERY:
            self.samples.append(frame.positions)
            self.sampled, before = self.time, self.solver.scale
            self.solver.adopt(measure_posture(self.solver.aims, np.concatenate(self.samples), self.mirror))
            if self.origin is not None:
                # A new scale must not move the character from where it stands.
                self.origin += self.last_centre * (self.solver.scale / before - 1)

    def _placed(self, stance: Stance, elapsed: float) -> Stance:
        figure, self.last_centre = self.binding.figure, stance.centre[0]
        lowest = float(clearance(figure, leg_joints(figure, stance)).min())
        if self.origin is None:
            self.origin = np.append((stance.centre[0] - figure.centre)[:2], lowest)
        reach = elapsed * figure.leg
        self.origin[2] += min(max(lowest - self.origin[2], -_FLOOR_FALL * reach), _FLOOR_RISE * reach)
        return replace(stance, centre=stance.centre - self.origin)
