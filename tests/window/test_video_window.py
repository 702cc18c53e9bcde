import shutil
from pathlib import Path

from tracking import trackers
from window.harness import needs_window, run_scenario

pytestmark = needs_window


def test_tracking_a_video_from_the_panel(tmp_path):
    times, truth = trackers.walker(10)
    messages = [*trackers.messages_of(times, trackers.sightings_of(truth)), {"done": True}]
    trackers.write_messages(tmp_path / "said", messages)
    halting = f"cd '{tmp_path}'; head -n 52 said; [ -e 'go on' ] || exec sleep 60; tail -n +53 said"
    trackers.launcher(tmp_path, "sh", "-c", halting)
    shutil.copyfile(trackers.PEOPLE, tmp_path / "people.mp4")
    (tmp_path / "model.task").touch()
    run_scenario(Path(__file__).with_name("scenario_video.py"), tmp_path)
