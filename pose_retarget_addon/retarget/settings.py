"""The choices when baking."""

from dataclasses import dataclass, field

from ..cleanup.settings import Cleanup
from ..core.errors import RetargetError

TRAVELS = ("hips", "root", "in_place")
MASKS = {
    "all": {"hips", "legs", "spine", "arms", "head"},
    "upper": {"spine", "arms", "head"},
    "lower": {"hips", "legs"},
    "arms": {"arms"},
    "head": {"head"},
}


@dataclass(frozen=True)
class BakeSettings:
    travel: str = "hips"
    mirror: bool = False
    mask: str = "all"
    frames: tuple[int, int] | None = None  # the first and last scene frame to key
    key_ik: bool = False
    cleanup: Cleanup = field(default_factory=Cleanup)

    def __post_init__(self) -> None:
        for label, value, allowed in (("travel", self.travel, TRAVELS), ("mask", self.mask, tuple(MASKS))):
            if value not in allowed:
                raise RetargetError(f'"{value}" is not a choice of {label}. Choose one of: {", ".join(allowed)}.')
