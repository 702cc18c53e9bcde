"""An armature as the solver needs it: its bones, which of them to drive, and what to switch first."""

from dataclasses import dataclass
from typing import Any

from ..core.rig import BoneMap, Rig
from ..retarget.mapping import map_rig
from .armature import read_rig
from .control_rigs import Switch


@dataclass(frozen=True)
class Character:
    rig: Rig  # with the parents that hold once the switches are set; look bones up by name, the order is its own
    bone_map: BoneMap
    switches: tuple[Switch, ...]
    attachments: dict[str, str]  # bone to the joint whose part carries it rigidly


def read_character(armature: Any, *, key_ik: bool = False) -> Character:
    rig = read_rig(armature)
    return Character(rig, map_rig(rig), (), {})


def get_switch(armature: Any, switch: Switch) -> float:
    return float(armature.path_resolve(switch.data_path))


def set_switch(armature: Any, switch: Switch, value: float) -> None:
    owner, name = switch.data_path.rsplit(".", 1)
    setattr(armature.path_resolve(owner), name, value)
