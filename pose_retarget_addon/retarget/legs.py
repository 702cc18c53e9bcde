"""Leg IK: moving a foot to a place while changing the look of the leg as little as possible."""

from dataclasses import dataclass, replace

import numpy as np

from ..core import rotations as rot
from .figure import Figure
from .parts import FEET, SHINS, THIGHS, Stance

_PARTS = np.array([[0, 0], *(range(part.start, part.stop) for part in (THIGHS, SHINS, FEET))])
_HEEL_LIFT, _TOE_BEND = 0.35, 1.1  # radians
_TOE_LENGTH = 0.09  # legs


@dataclass(frozen=True, eq=False)
class Legs:
    """Each is (frames, 2, 3), in stage space."""

    hips: np.ndarray
    knees: np.ndarray
    ankles: np.ndarray
    toes: np.ndarray

    def moved(self, shift: np.ndarray) -> "Legs":
        return Legs(*(points + shift[:, None] for points in (self.hips, self.knees, self.ankles, self.toes)))


def leg_joints(figure: Figure, stance: Stance) -> Legs:
    turns = stance.turns[:, _PARTS].swapaxes(0, 1)
    return Legs(*(np.cumsum(rot.rotate(turns, figure.leg_offsets[:, None]), axis=0) + stance.centre[:, None]))


def clearance(figure: Figure, legs: Legs) -> np.ndarray:
    """(frames, 2): how far the lower end of each foot is above where it is at rest."""
    return np.minimum(legs.ankles[..., 2] - figure.limbs[2:, 2, 2], legs.toes[..., 2] - figure.toes[:, 2])


def longest_reach(figure: Figure, legs: Legs) -> np.ndarray:
    """(frames, 2). A knee may straighten by only half of its bend, for it would snap as it locked."""
    full = rot.length(figure.segments[:, 2:]).sum(axis=0)
    return 0.75 * full + 0.25 * rot.length(legs.ankles - legs.hips)


def roll_feet(figure: Figure, legs: Legs, toes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With the toes at new places: the turn of each foot about its toe, and where that puts the ankle.

    Near full stretch a millimetre of reach costs degrees at the knee but little at the heel, so the heel gives first.
    It never goes below the floor.
    """
    foot = legs.ankles - legs.toes
    axis = rot.unit(rot.cross(foot * (1, 1, 0), rot.UP))
    lever = rot.cross(axis, foot)  # how the ankle moves as the heel rises
    line = toes + foot - legs.hips
    reach, wanted = rot.length(legs.ankles - legs.hips), rot.length(line)
    by_heel = -rot.dot(lever, line) / wanted
    by_knee = np.maximum(rot.length(rot.cross(legs.knees - legs.hips, legs.ankles - legs.knees)) / reach, 1e-4)
    lift = (wanted - reach) * by_heel / (by_heel**2 + 0.25 * by_knee**2)
    sines = np.array([figure.limbs[2:, 2, 2] - toes[..., 2], foot[..., 2]]) / rot.length(figure.leg_offsets[3])
    flat, now = np.arcsin(np.minimum(np.maximum(sines, -1), 1))
    lift = np.maximum(np.minimum(np.maximum(lift, -_HEEL_LIFT), _HEEL_LIFT), flat - now)
    turns = rot.about(axis, lift)
    return turns, toes + rot.rotate(turns, foot)


def reach(
    figure: Figure, stance: Stance, legs: Legs, ankles: np.ndarray, foot_turns: np.ndarray | None = None
) -> Stance:
    """Bend each knee in its own plane, then swing the leg, so that the ankles come to these places."""
    thighs, shins = legs.knees - legs.hips, legs.ankles - legs.knees
    upper, lower = rot.length(figure.segments[:, 2:])
    line = ankles - legs.hips
    distance = np.minimum(rot.length(line), longest_reach(figure, legs))
    turns = stance.turns.copy()
    # About the modelled hinge when the leg is straight, and about the bend's own normal when it is not.
    hinges = rot.rotate(turns[:, THIGHS], figure.hinges[2:])
    normal = rot.cross(thighs, shins) / (upper * lower)[:, None]
    axis = rot.unit(normal * np.copysign(1, rot.dot(normal, hinges))[..., None] + 0.02 * hinges)
    bend = np.arctan2(rot.dot(normal, axis), rot.dot(thighs, shins) / (upper * lower))
    wanted = np.arccos(np.minimum(np.maximum((distance**2 - upper**2 - lower**2) / (2 * upper * lower), -1), 1))
    wanted = np.where(bend < -0.3, -wanted, wanted)
    flex = rot.about(axis, (wanted - bend) * np.logical_not(figure.straight[2:]))
    swing = rot.swing(rot.unit(thighs + rot.rotate(flex, shins)), rot.unit(line))
    turns[:, THIGHS] = rot.multiply(swing, turns[:, THIGHS])
    turns[:, SHINS] = rot.multiply(rot.multiply(swing, flex), turns[:, SHINS])
    if foot_turns is not None:
        turns[:, FEET] = rot.multiply(foot_turns, turns[:, FEET])
    return replace(stance, turns=turns)


def with_toes_on_floor(figure: Figure, stance: Stance, toes: np.ndarray) -> Stance:
    """Bend the toes up as far as keeps their tips out of the floor."""
    pitch = np.arcsin(np.minimum(np.maximum(-rot.rotate(stance.turns[:, FEET], figure.foot_headings)[..., 2], 0), 1))
    room = np.arcsin(np.minimum(np.maximum(toes[..., 2] - figure.toes[:, 2], 0) / (_TOE_LENGTH * figure.leg), 1))
    bend = np.minimum(np.maximum(pitch - room, 0), _TOE_BEND)
    return replace(stance, flexes=np.concatenate([stance.flexes[:, :2], bend], axis=1, dtype=np.float32))
