"""Where the data files are."""

import json
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the presets inside the package; the extension and the checkout hold them beside it.
PRESETS = _PACKAGE / "presets" if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent / "presets"


@cache
def load_presets(kind: str) -> dict[str, dict[str, Any]]:
    """Every JSON file in `presets/<kind>`, by its stem."""
    return {path.stem: json.loads(path.read_text(encoding="utf-8")) for path in sorted((PRESETS / kind).glob("*.json"))}


def is_avatar(layout: str) -> bool:
    """Joints that we worked out from an avatar's rotations: its head's tilt is known, and its floor is level."""
    return layout in load_presets("protocols")
