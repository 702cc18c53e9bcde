import os
import subprocess
import sys
from pathlib import Path

import pytest

from pose_retarget_addon import cli

from support import needs_shared
from tracking import trackers


def test_a_platform_without_a_tracker_is_refused(tmp_path, capsys):
    assert cli.main(["build", "--with-camera", "amiga", "--output", str(tmp_path / "camera.zip")]) == 1
    assert "windows-x64" in capsys.readouterr().err and not list(tmp_path.iterdir())


@pytest.mark.once
@needs_shared
@pytest.mark.skipif(not trackers.IS_READY, reason="run .ci/install-camera with this Python")
def test_the_camera_zip_tracks_from_an_empty_profile(tmp_path):
    package, profile = tmp_path / "camera.zip", tmp_path / "profile"
    assert cli.main(["build", "--with-camera", "--output", str(package)]) == 0
    profile.mkdir()
    script = Path(__file__).with_name("installed_camera.py")
    done = subprocess.run(
        [*trackers.OFFLINE, sys.executable, "-I", script, package, trackers.PEOPLE, trackers.MODEL],
        env=os.environ | {"BLENDER_USER_RESOURCES": str(profile)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert "MediaPipe: 11 frames" in done.stdout, done.stdout + done.stderr
