from pathlib import Path

import pytest

from window.harness import needs_window, run_scenario

pytestmark = needs_window


def test_it_clicks_types_scrolls_and_takes_pictures(tmp_path):
    run_scenario(Path(__file__).with_name("scenario_harness.py"), tmp_path)
    assert (tmp_path / "window.png").stat().st_size > (tmp_path / "sidebar.png").stat().st_size > 1000


def test_an_error_that_blender_swallows_fails_the_run(tmp_path):
    script = tmp_path / "scenario.py"
    script.write_text("import bpy\ndef scenario(ui):\n bpy.app.timers.register(lambda: 1 / 0)\n yield from ui.wait(1)")
    with pytest.raises(AssertionError, match=r"(?s)printed a traceback.*ZeroDivisionError.*is complete"):
        run_scenario(script, tmp_path)
