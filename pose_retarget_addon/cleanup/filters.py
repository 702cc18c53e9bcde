"""Filters that see only the past, a frame at a time."""

import numpy as np

from ..core import rotations as rot
from .settings import Smoothing


class OneEuro:
    """A low-pass whose cutoff rises with each joint's speed (Casiez, Roussel and Vogel 2012)."""

    def __init__(self, settings: Smoothing, first: np.ndarray) -> None:
        self.settings, self.value, self.velocity = settings, first, np.zeros_like(first)

    def step(self, points: np.ndarray, seconds: float) -> np.ndarray:
        change, turn = points - self.value, 2 * np.pi * seconds
        self.velocity += (change / seconds - self.velocity) * (turn / (turn + 1))
        cutoff = (self.settings.min_cutoff + self.settings.beta * rot.length(self.velocity)) * turn
        self.value = self.value + change * (cutoff / (cutoff + self.settings.amount))[:, None]
        return self.value


class KalmanChain:
    """The classic Kalman filter on each axis, then five low-pass stages."""

    def __init__(self, settings: Smoothing, first: np.ndarray) -> None:
        self.settings, self.variance, self.value, self.stages = settings, 0.0, first, [first] * 5

    def step(self, points: np.ndarray, seconds: float) -> np.ndarray:
        settings = self.settings
        predicted, noise = self.variance + settings.process_noise, settings.measurement_noise * settings.amount
        gain = predicted / (predicted + noise)
        self.variance, self.value = noise * gain, self.value + gain * (points - self.value)
        value = self.value
        for i, stage in enumerate(self.stages):
            value = self.stages[i] = value + settings.low_pass * min(settings.amount, 1) * (stage - value)
        return value


def causal_filter(settings: Smoothing, first: np.ndarray) -> OneEuro | KalmanChain:
    return (KalmanChain if settings.filter == "kalman" else OneEuro)(settings, first)


def filter_causally(positions: np.ndarray, rate: float, settings: Smoothing) -> np.ndarray:
    chosen = causal_filter(settings, positions[0])
    return np.array([positions[0], *(chosen.step(points, 1 / rate) for points in positions[1:])])
