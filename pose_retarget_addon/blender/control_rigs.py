"""Rigs whose constraints stand between the keys and the skin."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Switch:
    """A setting of the rig that must hold `value` for keys on the mapped bones to show."""

    data_path: str  # from the armature object
    value: float
    label: str
