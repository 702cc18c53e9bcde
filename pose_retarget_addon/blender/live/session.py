"""What is live now. Light to import, so that any panel may ask."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .driver import LiveDriver

drivers: "list[LiveDriver]" = []
listeners: list[Callable[[], None]] = []  # called with no arguments after each live tick


def tracking(armature: Any) -> bool | None:
    """None when the armature is not live, False with nobody in view, else True."""
    return next((seen for driver in drivers if (seen := driver.tracking(armature)) is not None), None)


def driven_armatures() -> list[Any]:
    return [armature for driver in drivers for armature in driver.armatures]
