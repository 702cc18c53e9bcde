"""Rows of numbers, quickly. NumPy parses integers six times as fast as decimals, and parsing was half of a bake."""

import numpy as np

_BLOCK = 200_000  # characters at a time: small enough to stay in the processor's cache
_MOST_DIGITS = 18  # that fit an int64
_POWERS = 10.0 ** np.arange(_MOST_DIGITS + 1)
_NEW_LINE, _MINUS, _POINT, _ZERO = b"\n-.0"


def read_decimals(lines: list[str], separator: str) -> np.ndarray:
    """What `np.loadtxt` gives, or its ValueError."""
    # Most writers give the odd tiny number an exponent. Only those lines go the slow way, not their whole block.
    slow = np.array(["e" in line or "E" in line for line in lines])
    numbers, size = np.empty((len(lines), lines[0].count(separator) + 1)), 1 + _BLOCK // len(lines[0])
    for parse, rows in ((_block, np.flatnonzero(~slow)), (_floats, np.flatnonzero(slow))):
        for top in range(0, len(rows), size):
            some = rows[top : top + size]
            found = parse([lines[row] for row in some.tolist()], separator)
            numbers[some] = found.reshape(len(some), numbers.shape[1])  # which refuses rows of another length
    return numbers


def _floats(lines: list[str], separator: str) -> np.ndarray:
    return np.loadtxt(lines, delimiter=separator, comments=None, ndmin=2)


def _block(lines: list[str], separator: str) -> np.ndarray:
    """Each cell without its point is an integer, which is then divided by ten for each decimal place."""
    text = "\n".join(["", *lines, ""]).encode()
    letters = np.frombuffer(text, np.uint8)
    marks = np.flatnonzero((letters - np.uint8(_ZERO) > 9) & (letters != _MINUS))
    kinds = letters.take(marks)
    points = kinds == _POINT
    ends = np.flatnonzero(~points)
    plain = (
        (points | (kinds == ord(separator)) | (kinds == _NEW_LINE)).all()
        and np.diff(marks.take(ends)).max() <= _MOST_DIGITS + 1
        and not (points[1:] & points[:-1]).any()
        and not ((letters[:-1] == _POINT) & (letters[1:] == _MINUS)).any()
    )
    if not plain:
        return _floats(lines, separator)
    digits = text[1:].translate(None, b".").decode().splitlines()
    whole = np.loadtxt(digits, np.int64, delimiter=separator, comments=None, ndmin=2)
    places = ((np.diff(marks) - 1) * points[:-1]).take(ends[1:] - 1)
    return whole / _POWERS.take(places).reshape(whole.shape)
