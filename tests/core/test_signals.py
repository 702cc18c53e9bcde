import numpy as np
import pytest

from pose_retarget_addon.core import signals


@pytest.mark.parametrize("seed", range(5))
def test_spans_and_flags_undo_each_other(seed):
    flags = np.random.default_rng(seed).random(50) < 0.5
    assert (signals.flags_from(signals.spans(flags), 50) == flags).all()


@pytest.mark.parametrize("frames", [0.4, 1, 3.3, 20])
def test_blur_has_the_width_asked_for_and_no_delay(frames):
    at = np.arange(-200, 201)
    response = signals.blur((at == 0).astype(float), frames)
    assert (response.sum(), response @ at, response @ at**2) == pytest.approx((1, 0, frames**2), abs=0.01)


@pytest.mark.parametrize("count", [2, 3, 30])
def test_the_running_median_agrees_with_numpy(count):
    values = np.random.default_rng(count).normal(size=count)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, 2, "reflect"), 5)
    assert np.array_equal(signals.median_of_five(values), np.median(windows, axis=1))


def test_the_usual_low_ignores_glitches_below_and_jumps_above():
    heights = np.r_[np.full(10, -2.0), np.linspace(0.99, 1.01, 60), np.linspace(1, 2, 130)]
    assert signals.usual_low(heights, 0.04) == pytest.approx(1, abs=0.01)
