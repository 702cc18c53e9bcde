"""What a region has drawn, and where. Python has no call for that, so this reads Blender's own structures.

The offsets are those of ARegion, uiBlock, uiBut and Panel in the 64-bit Linux build of Blender 4.3.
"""

import ctypes
import struct
from dataclasses import dataclass

import bpy

_REGION_BLOCKS, _BLOCK_BUTTONS, _BLOCK_PANEL = 240, 16, 32
_PANEL_NAME, _PANEL_LABEL, _PANEL_BOX, _PANEL_FLAGS = 32, 96, 104, 130
_BUTTON_FLAGS, _BUTTON_LABEL, _BUTTON_DRAWN, _BUTTON_BOX, _BUTTON_PROPERTY, _BUTTON_OPERATOR = 24, 64, 96, 136, 560, 576
_OPERATOR_NAME, _PROPERTY_NAME = 8, 24
_CLOSED, _HIDDEN, _DISABLED = 1 << 2, 1 << 4, 1 << 13
_HALF_HEADER = 12


@dataclass(frozen=True)
class Widget:
    label: str
    drawn: str  # with its value, for a number
    name: str  # its operator, its property, or a panel's bl_idname; empty for plain text
    panel: str  # the title that it is under
    x: float  # its middle, in the region's view space
    y: float
    enabled: bool = True
    is_header: bool = False
    closed: bool = False


def widgets(region):
    """From the top down."""
    assert bpy.app.version[:2] == (4, 3), "the offsets in widgets.py must be found again for this version of Blender"
    found = []
    for block in _chain(region.as_pointer() + _REGION_BLOCKS):
        if panel := _pointer(block + _BLOCK_PANEL):
            found += _panel_widgets(block, panel)
    return sorted(found, key=lambda widget: (-round(widget.y), widget.x))


def _panel_widgets(block, panel):
    left, bottom, width, height = _read(panel + _PANEL_BOX, "4i")
    title, name = _text(panel + _PANEL_LABEL), ctypes.string_at(panel + _PANEL_NAME).decode()
    closed = bool(_read(panel + _PANEL_FLAGS, "h")[0] & _CLOSED)
    yield Widget(title, title, name, title, left + width / 2, bottom + height + _HALF_HEADER, True, True, closed)
    for button in _chain(block + _BLOCK_BUTTONS):
        (flags,) = _read(button + _BUTTON_FLAGS, "i")
        x0, x1, y0, y1 = _read(button + _BUTTON_BOX, "4f")
        if not flags & _HIDDEN:
            label, drawn = _text(button + _BUTTON_LABEL), _text(button + _BUTTON_DRAWN)
            x, y = left + (x0 + x1) / 2, bottom + (y0 + y1) / 2
            yield Widget(label, drawn, _name(button), title, x, y, enabled=not flags & _DISABLED)


def _name(button):
    if operator := _pointer(button + _BUTTON_OPERATOR):
        return _text(operator + _OPERATOR_NAME).replace("_OT_", ".").lower()
    setting = _pointer(button + _BUTTON_PROPERTY)
    return _text(setting + _PROPERTY_NAME) if setting else ""


def _read(address, layout):
    return struct.unpack(layout, ctypes.string_at(address, struct.calcsize(layout)))


def _pointer(address):
    return _read(address, "P")[0]


def _text(address):
    """The string that the pointer at this address leads to."""
    return (ctypes.c_char_p.from_address(address).value or b"").decode(errors="replace")


def _chain(address):
    """A linked list, whose items each start with a pointer to the next."""
    while address := _pointer(address):
        yield address
