"""A whole take onto one rig, with the passes that may look ahead."""

from dataclasses import dataclass

import numpy as np

from ..cleanup import gaps
from ..cleanup.contacts import find_contacts
from ..cleanup.levelling import turned
from ..cleanup.settings import Feet
from ..cleanup.stages import Quality, clean
from ..core.errors import RecordingError
from ..core.progress import Job, within
from ..core.take import Take
from .aims import aims_for
from .binding import Binding, Poses
from .figure import Figure
from .parts import Stance
from .placing import facing_forward, origin
from .planting import plant_feet, slides
from .posture import measure_posture
from .settings import BakeSettings
from .solver import Solver

MAX_FRAMES = 1_000_000  # Blender's timeline ends soon after
_STRETCH = 1024  # frames at a time: small enough to stay in the processor's cache
_NOTABLE_SLIDE = 0.01  # legs


@dataclass(frozen=True, eq=False)
class Motion:
    poses: Poses
    quality: Quality


def retarget_take(take: Take, binding: Binding, rate: float, settings: BakeSettings) -> Job[Motion]:
    stance, quality = yield from within(solve_take(take, binding.figure, rate, settings), 0.0, 0.85)
    pieces, frames = [], len(stance.centre)
    for start in range(0, frames, _STRETCH):
        pieces.append(binding.pose(stance.frames(slice(start, start + _STRETCH))))
        yield 0.85 + 0.15 * start / frames
    return Motion(
        Poses(np.concatenate([p.rotations for p in pieces]), np.concatenate([p.locations for p in pieces])), quality
    )


def solve_take(take: Take, figure: Figure, rate: float, settings: BakeSettings) -> Job[tuple[Stance, Quality]]:
    take, quality = gaps.usable(take.mirrored() if settings.mirror else take), Quality()
    frames = gaps.frame_count(take, rate)
    if frames > MAX_FRAMES:
        raise RecordingError(
            f'"{take.name}" lasts {take.duration:,.0f} s, over {MAX_FRAMES:,} frames. Check its rate and time unit.'
        )
    take = yield from within(clean(take, settings.cleanup, quality), 0.0, 0.5)
    take = turned(gaps.resample(take, rate, frames), facing_forward(take))
    stance, scale = yield from within(_solve(take, figure, settings.mirror), 0.5, 0.8)
    stance = stance.moved(-origin(figure, stance))
    if settings.cleanup.feet and take.travels and frames > 1:
        stance = _planted(take, figure, stance, scale, settings.cleanup.feet, quality)
    return stance, quality


def _solve(take: Take, figure: Figure, mirrored: bool) -> Job[tuple[Stance, float]]:
    """With the character's size over the person's."""
    aims = aims_for(take.joints, figure.straight)
    solver = Solver(figure, aims, measure_posture(aims, take.positions, mirrored, layout=take.layout))
    pieces = []
    for start in range(0, len(take), _STRETCH):
        stretch = slice(start, start + _STRETCH)
        pieces.append(solver.solve(take.times[stretch], take.positions[stretch]))
        yield start / len(take)
    fields = (np.concatenate([getattr(piece, name) for piece in pieces]) for name in ("turns", "flexes", "centre"))
    return Stance(*fields), solver.scale


def _planted(take: Take, figure: Figure, stance: Stance, scale: float, settings: Feet, quality: Quality) -> Stance:
    contacts, by_toes = find_contacts(take, settings), "toe_l" in take and "toe_r" in take
    quality.contacts = 0
    if not contacts.planted.any():
        quality.warnings.append("No foot rests on the floor in this take, so the floor's height is a guess.")
        return stance
    stance = plant_feet(figure, stance, contacts._replace(levels=contacts.levels * scale), by_toes, take.rate, settings)
    runs, moved = slides(figure, stance, contacts.planted, by_toes)
    quality.contacts, quality.slide = len(runs), float(moved.max())
    quality.note(take, runs[moved > _NOTABLE_SLIDE * figure.leg], "a planted foot slides")
    return stance
