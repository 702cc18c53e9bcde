from pathlib import Path

from window.harness import needs_window, run_scenario

pytestmark = needs_window


def test_choosing_undoing_and_loading(tmp_path):
    run_scenario(Path(__file__).with_name("scenario_bone_map.py"), tmp_path)
