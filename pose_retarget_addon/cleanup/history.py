"""What a live solver knows of the past."""

import numpy as np

_MOST = 64


class History:
    """Poses spread evenly over all the time so far. So, as in a bake, no odd start or odd minute decides a median."""

    def __init__(self, every: float) -> None:
        self.every, self.poses = every, list[np.ndarray]()
        self._last = -np.inf

    def offer(self, time: float, pose: np.ndarray) -> bool:
        """Whether it was kept."""
        if abs(time - self._last) < self.every:
            return False
        if len(self.poses) == _MOST:
            self.poses, self.every = self.poses[::2], 2 * self.every
        self._last = time
        self.poses.append(pose)
        return True
