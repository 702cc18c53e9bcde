import json

import numpy as np
import pytest

from pose_retarget_addon.recordings import ReadOptions, read_take


@pytest.fixture
def read(tmp_path):
    """Saves text, bytes, an array or a document under a name, and reads it."""

    def save_and_read(name, content, **options):
        path = tmp_path / name
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        elif path.suffix == ".npy":
            np.save(path, content)
        elif path.suffix == ".npz":
            np.savez(path, **content)
        else:
            path.write_text(json.dumps(content, default=lambda array: array.tolist()))
        return read_take(path, ReadOptions(**options))

    return save_and_read
