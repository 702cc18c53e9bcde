"""A whole take onto one rig, with the passes that may look ahead."""

from dataclasses import dataclass, replace

import numpy as np

from ..cleanup import gaps
from ..core.errors import RecordingError
from ..core.progress import Job, within
from ..core.take import Take
from .aims import aims_for
from .binding import Binding, Poses
from .figure import Figure
from .parts import Stance
from .placing import facing_forward, origin
from .posture import measure_posture
from .settings import BakeSettings
from .solver import Solver

MAX_FRAMES = 1_000_000  # Blender's timeline ends soon after
_STRETCH = 1024  # frames at a time: small enough to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Motion:
    poses: Poses
    take: Take  # the joints that were solved, a sample for each frame


def retarget_take(take: Take, binding: Binding, rate: float, settings: BakeSettings) -> Job[Motion]:
    take = gaps.usable(take.mirrored() if settings.mirror else take)
    if gaps.frame_count(take, rate) > MAX_FRAMES:
        raise RecordingError(
            f'"{take.name}" lasts {take.duration:,.0f} s, over {MAX_FRAMES:,} frames. Check its rate and time unit.'
        )
    take = gaps.resample(gaps.bridge(take), rate)
    take = replace(
        take, positions=(take.positions.reshape(-1, 3) @ facing_forward(take).T).reshape(take.positions.shape)
    )
    stance = yield from within(_solve(take, binding.figure, settings.mirror), 0.0, 0.7)
    stance = replace(stance, centre=stance.centre - origin(binding.figure, stance))
    pieces = []
    for start in range(0, len(take), _STRETCH):
        pieces.append(binding.pose(stance.frames(slice(start, start + _STRETCH))))
        yield 0.7 + 0.3 * start / len(take)
    poses = Poses(np.concatenate([p.rotations for p in pieces]), np.concatenate([p.locations for p in pieces]))
    return Motion(poses, take)


def _solve(take: Take, figure: Figure, mirrored: bool) -> Job[Stance]:
    aims = aims_for(take.joints, figure.straight)
    solver = Solver(figure, aims, measure_posture(aims, take.positions, mirrored))
    pieces = []
    for start in range(0, len(take), _STRETCH):
        stretch = slice(start, start + _STRETCH)
        pieces.append(solver.solve(take.times[stretch], take.positions[stretch]))
        yield start / len(take)
    return Stance(*(np.concatenate([getattr(p, name) for p in pieces]) for name in ("turns", "pronation", "centre")))
