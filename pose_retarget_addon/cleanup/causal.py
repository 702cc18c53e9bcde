"""Clean-up of frames as they arrive."""

from dataclasses import replace

import numpy as np

from ..core.joints import JOINTS
from ..core.take import Take
from .gaps import anchors, lost_samples
from .settings import Cleanup


class CausalCleaner:
    def __init__(self, cleanup: Cleanup) -> None:
        self.cleanup = cleanup
        self.source_joints: tuple[str, ...] = ()

    def step(self, frames: Take) -> Take | None:
        """The newest frame with nothing lost in it, holding only the joints seen so far."""
        if frames.joints != self.source_joints:
            self.source_joints, self.seen = frames.joints, np.zeros(len(frames.joints), bool)
            self.known = np.array([joint in JOINTS for joint in frames.joints])
            self.held, self.joints = np.zeros((len(frames.joints), 3)), ()
        for positions, lost in zip(frames.positions, lost_samples(frames), strict=True):
            self._hold(positions, lost)
        if "shoulder_l" not in self.joints or "shoulder_r" not in self.joints:
            return None
        positions = self.held[self.seen][None]
        return replace(frames, times=frames.times[-1:], positions=positions, joints=self.joints)

    def _hold(self, positions: np.ndarray, lost: np.ndarray) -> None:
        if (self.known & ~lost & ~self.seen).any():
            self.seen |= self.known & ~lost
            self.joints = tuple(joint for joint, seen in zip(self.source_joints, self.seen, strict=True) if seen)
        before, self.held = self.held, np.where(lost[:, None], self.held, positions)
        if (lost & self.seen).any():
            at = np.flatnonzero(self.seen)
            for joint, anchor in anchors(self.joints):
                if lost[at[joint]] and anchor is not None:
                    self.held[at[joint]] += self.held[at[anchor]] - before[at[anchor]]
