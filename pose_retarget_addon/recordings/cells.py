"""One cell of text as a number, however it was written."""

from __future__ import annotations

import math
import re
from unicodedata import normalize

_EMPTY = {"", "-", "--", "na", "n/a", "#n/a", "none", "null", "nil", "?", "nan(ind)", "-nan(ind)", "-1.#ind", "1.#qnan"}
_STATES = {"tracked": 2, "inferred": 1, "nottracked": 0, "true": 1, "false": 0}
_MEANINGS: dict[str, float] = dict.fromkeys(_EMPTY, math.nan) | _STATES
_ACCOUNTING = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")
_CLOCK = re.compile(r"(?:(\d\d?):)?(\d\d?):(\d\d)(?:[.,:](\d+))?")
_GROUPED = {mark: re.compile(rf"[-+]?\d{{1,3}}(?:[{other} ']\d{{3}})+(?:[{mark}]\d*)?") for mark, other in (".,", ",.")}


def number(cell: str, decimal: str = ".") -> float | None:
    """NaN for a cell that says it has no value, and None for one that is text."""
    text = normalize("NFKC", cell).strip().replace("−", "-")
    if (meaning := _MEANINGS.get(text.lower())) is not None:
        return meaning
    if text.endswith((")", "-")) and (negative := _ACCOUNTING.fullmatch(text)):
        text = f"-{negative[1] or negative[2]}"
    if decimal == "," and "." in text and _GROUPED[","].fullmatch(text):
        text = text.replace(".", "")
    try:
        return float(text.replace(decimal, ".")) if "_" not in text else None
    except ValueError:
        if _GROUPED[decimal].fullmatch(text):
            return float(re.sub(rf"[^-\d{decimal}]", "", text).replace(decimal, "."))
        return None


def clock_seconds(cell: str) -> float:
    """The time of day in a text such as 2024-05-01 12:30:05.250; NaN if there is none."""
    if not (match := _CLOCK.search(cell)):
        return math.nan
    hours, minutes, seconds, fraction = match.groups("0")
    return int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")
