"""The outside measurements of accuracy, on real motions and rigs."""

import subprocess
import sys

import pytest

from support import PROJECT, SHARED, needs_shared


@needs_shared
@pytest.mark.once
@pytest.mark.parametrize("suite", ["solve", "rigs", "recordings", "cleanup"])
def test_every_limit_holds(suite):
    done = subprocess.run(
        [sys.executable, SHARED / "tools" / "measure.py", suite], cwd=PROJECT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
