"""The quick reading of numbers, against Python's own."""

import numpy as np
import pytest

from pose_retarget_addon.recordings.decimals import read_decimals


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("form", ["{:.5f}", "{:.0f}", "{:g}", "{!r}", "{:.13f}", "{:9.3f}", "{:+.2e}"])
def test_it_reads_what_float_reads(separator, form):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(700, 60)) * 10.0 ** rng.integers(-3, 4, (700, 60))
    cells = [[form.format(value) for value in row] for row in values.tolist()]
    found = read_decimals([separator.join(row) for row in cells], separator)
    assert np.allclose(found, [list(map(float, row)) for row in cells], rtol=3e-16, atol=0)


def test_rows_with_an_exponent_keep_their_place():
    lines = [f"{row}.5,{'1E-05' if row % 3 else '0.25'}" for row in range(30_000)]
    assert np.array_equal(read_decimals(lines, ","), [list(map(float, line.split(","))) for line in lines])


def test_any_cell_is_read_or_refused_as_float_does():
    rng = np.random.default_rng(1)
    cells = ["".join(rng.choice(list("0123456789..--e "), rng.integers(6))) for _ in range(1500)]
    for cell in [*cells, "9" * 18, "9" * 19, "0." + "1" * 30, "nan", "-inf"]:
        lines = ["1.5,-2", f"{cell},.25"]
        try:
            wanted = float(cell)
        except ValueError:
            with pytest.raises(ValueError):
                read_decimals(lines, ",")
        else:
            assert np.array_equal(read_decimals(lines, ","), [[1.5, -2], [wanted, 0.25]], equal_nan=True), cell


@pytest.mark.parametrize("last", ["1.0,2.0,3.0", "1.0", "1e-5"])
def test_rows_of_different_lengths_are_refused(last):
    with pytest.raises(ValueError):
        read_decimals(["1.0,2.0"] * 28_572 + [last], ",")
