"""Starting, hearing and ending the tracker's process."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from .settings import TrackSettings

_PACKAGE = Path(__file__).resolve().parents[1]
_SILENCE = 60.0  # seconds without a picture after which the tracker is stuck

Message = dict[str, Any]


class Tracker:
    """Its messages are those of `child`. The last is always {"done"} or {"error"}, even if the process dies."""

    def __init__(self, settings: TrackSettings, **request: Any) -> None:
        settings.check()
        request["model"] = str(Path(settings.model).absolute())
        # An extension's bundled wheels are only on this process's path.
        path = os.pathsep.join([str(_PACKAGE.parent), *filter(None, sys.path)])
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{_PACKAGE.name}.tracking.child", json.dumps(request)],
            env=os.environ | {"PYTHONPATH": path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,  # Ctrl+C is for the parent, which keeps what is tracked
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._messages: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._listener = threading.Thread(target=self._listen, name="Pose Retarget tracker", daemon=True)
        self._listener.start()

    def receive(self) -> list[Message]:
        """All that has come since the last call, without waiting."""
        return [self._messages.get() for _ in range(self._messages.qsize())]

    def close(self) -> None:
        """End the process. What it has said can still be received."""
        self._process.kill()
        self._listener.join()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._log, self._process.stdout as lines:
            heard, last = time.monotonic(), None
            for line in lines:
                if line.startswith(b"{") and line.endswith(b"}\n"):
                    heard, message = time.monotonic(), json.loads(line)
                    if "done" in message or "error" in message:
                        last = message
                        break
                    self._messages.put(message | {"arrived": time.perf_counter()})
                elif time.monotonic() - heard > _SILENCE:
                    last = {"error": f"The tracker gave nothing for {_SILENCE:.0f} s, so it was stopped."}
                    break
            if last:
                self._process.kill()
            status = self._process.wait()
            self._messages.put(last or {"error": self._last_words(status)})

    def _last_words(self, status: int) -> str:
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 2000))
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        cause = f": {lines[-1].rstrip('.')}" if lines and not lines[-1].startswith(("INFO", "WARNING")) else ""
        return f"The tracker stopped unexpectedly (status {status}){cause}."
