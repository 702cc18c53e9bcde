"""From footprints to the paths of the feet and the pelvis."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..core.rotations import UP, about, multiply, rotate, smoothstep

# A body at rest faces -Y. A positive turn about LEFT tips it forward.
LEFT = np.array([1.0, 0.0, 0.0])
FORWARD = np.array([0.0, -1.0, 0.0])

# Points of a flat foot, from the spot on the floor under its ankle.
ANKLE = np.array([0.0, 0.0, 0.08])
BALL = np.array([0.0, -0.135, 0.025])
HEEL = np.array([0.0, 0.05, 0.0])

SWING_SECONDS = 0.43
_FULL_STRIDE = 1.2
_PENDULUM_SECONDS = 0.3  # sqrt(hip height / g)
_LEAD_SECONDS = 0.03  # a walker's weight is ahead of their feet


@dataclass(frozen=True)
class Footprint:
    lands: float  # seconds
    x: float
    y: float
    heading: float  # degrees, anticlockwise from -Y


@dataclass(frozen=True, eq=False)
class Foot:
    spot: np.ndarray  # (frames, 3), on the floor under the foot
    heading: np.ndarray  # (frames,), radians
    load: np.ndarray  # (frames,), 1 when planted and 0 in the air
    ankle: np.ndarray  # (frames, 3)
    ball: np.ndarray  # (frames, 3)


def step_through(prints: tuple[Footprint, ...], times: np.ndarray) -> Foot:
    """A foot that lands on its heel, lies flat, and leaves from its ball."""
    place = np.tile([prints[0].x, prints[0].y, prints[0].heading], (len(times), 1))
    pitch, lift, on_heel = np.zeros((3, len(times)))
    load = np.ones(len(times))
    for old, new in pairwise(prints):
        lands, leaves = new.lands, new.lands - SWING_SECONDS
        change = np.array([new.x - old.x, new.y - old.y, new.heading - old.heading])
        vigour = min(1.0, float(np.hypot(*change[:2])) / _FULL_STRIDE)
        push, strike = np.radians(12 + 46 * vigour), np.radians(17 * vigour)
        place += smoothstep(times, leaves, lands)[:, None] * change
        pitch += push * smoothstep(times, leaves - 0.31, leaves + 0.09) ** 2
        pitch -= (push + strike) * smoothstep(times, leaves + 0.07, lands + 0.01)
        pitch += strike * smoothstep(times, lands - 0.01, lands + 0.09)
        lift += 0.04 * (smoothstep(times, leaves, leaves + 0.14) - smoothstep(times, leaves + 0.14, lands))
        on_heel += smoothstep(times, lands - 0.2, lands) - smoothstep(times, lands + 0.1, lands + 0.2)
        load += smoothstep(times, lands - 0.02, lands + 0.12) - smoothstep(times, leaves - 0.12, leaves + 0.02)

    spot, heading = place * (1, 1, 0), np.radians(place[:, 2])
    facing = about(UP, heading)
    turn = multiply(facing, about(LEFT, pitch))
    pivot = BALL + on_heel[:, None] * (HEEL - BALL)
    held = spot + rotate(facing, pivot) + lift[:, None] * UP
    return Foot(spot, heading, load, held + rotate(turn, ANKLE - pivot), held + rotate(turn, BALL - pivot))


def balance_over(feet: list[Foot], times: np.ndarray) -> np.ndarray:
    """The floor path of an inverted pendulum that these feet keep upright, which gives a walk its sway and surge."""
    loads = np.array([foot.load for foot in feet])[..., None]
    soles = np.array([foot.spot + rotate(about(UP, foot.heading), 0.045 * FORWARD) for foot in feet])
    pressure = (loads * soles).sum(axis=0) / loads.sum(axis=0)
    lag = np.abs(times[:, None] + _LEAD_SECONDS - times) / _PENDULUM_SECONDS
    # The far past and future are cut off, so that standing is still.
    return _averaged(pressure, np.maximum(np.exp(-lag) - np.exp(-3.0), 0))


def stay_under(ceiling: np.ndarray, times: np.ndarray, seconds: float) -> np.ndarray:
    """A smooth curve that never rises above `ceiling`."""
    weights = np.maximum(1 - (np.abs(times[:, None] - times) / seconds) ** 2, 0)
    return _averaged(np.where(weights > 0, ceiling, np.inf).min(axis=1), weights)


def eased(values: np.ndarray, times: np.ndarray, seconds: float, delay: float = 0.0) -> np.ndarray:
    return _averaged(values, np.exp(-0.5 * ((times[:, None] - delay - times) / seconds) ** 2))


def _averaged(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (weights / weights.sum(axis=1, keepdims=True)) @ values
